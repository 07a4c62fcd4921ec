BEGIN
{
    @["close"] = stddev(1000000000); @["close"] = stddev(1000000001);
    @["apart"] = stddev(1000000000); @["apart"] = stddev(1000000021);
    printa("%s %@d\n", @);
    exit(0);
}
