BEGIN
{
    @power = quantize(-1); @power = quantize(5, 3);
    @linear["key"] = lquantize(-5, 0, 20, 10); @linear["key"] = lquantize(25, 0, 20, 10);
    @both = llquantize(25, 10, 1, 2, 5, 3); @both = llquantize(5, 10, 1, 2, 5, -1);
    exit(0);
}
