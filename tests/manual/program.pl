sub work { return 1 }
work() for 1 .. 5;
