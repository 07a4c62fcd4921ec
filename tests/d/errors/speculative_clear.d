BEGIN { @ = count(); held = speculation(); }
BEGIN { speculate(held); clear(@); }
