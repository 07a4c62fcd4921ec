/* args: -- -5 word 'two words' */
#pragma D option defaultargs

BEGIN
{
    $2 = $1 * 2;
    printf("%d %s %s %s %d [%s] %s\n", word, $$1, $$2, $3, $4, $$4, $0);
    exit(0);
}
