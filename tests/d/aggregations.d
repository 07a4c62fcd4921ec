BEGIN
{
    @count["b"] = count(); @count["a"] = count(); @count["c"] = count(); @count["a"] = count();
    @sum = sum(5); @sum = sum(-7);
    @avg = avg(10); @avg = avg(15);
    @min = min(3); @min = min(9);
    @max = max(-3); @max = max(-9);
    @stddev = stddev(5000000000); @stddev = stddev(5000000020);
    exit(0);
}

END /0/ { @never = count(); }
