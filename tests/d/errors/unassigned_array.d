BEGIN { x = 1; trace(never[x]); }
