/* The library that `chains library` loads. */

void in_library(void (*function)(void))
{
    function();
}
