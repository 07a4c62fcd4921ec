/* flags: -qw */
/* What comes from memory stays text for the shell; what the script wrote is the script's own code. */
BEGIN
{
    this->traced = stringof((char *)"$(echo no); '\" *");
    system("echo %s", this->traced);
    system("echo '<%s>' \"<%s>\"", this->traced, this->traced);
    system("%s %d", "echo yes;echo", 2);
    exit(0);
}
