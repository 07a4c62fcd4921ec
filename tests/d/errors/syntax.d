/* flags: -x errtags */
BEGIN
{
	x = 1 +;
}
