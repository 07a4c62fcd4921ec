BEGIN
{
    s = "/usr/lib/../share/x.txt";
    printf("%s %s %s\n", basename(s), dirname(s), cleanpath(s));
    printf("%d %d %d %d\n", strlen(s), index(s, "/", 1), rindex(s, "/"), index(s, "z"));
    printf("%s|%s|%s|%s\n", substr(s, 5, 3), substr(s, -5), substr(s, 18, -4), substr(s, 99));
    printf("%s %s %s\n", strchr(s, 'l'), strrchr(s, '.'), strstr(s, "sh"));
    printf("%d %d %d\n", strstr(s, "z") == NULL, s < "/v", strchr(s, 'z') < "");
    printf("%s %s %s\n", strtok("a,b;;c", ",;"), strtok(NULL, ",;"), strtok(NULL, ",;"));
    printf("%s %s %s %d\n", strjoin("x", lltostr(-12)), lltostr(255, 16), toupper("a1"), strtoll("42"));
    s[0] = '.';
    printf("%c %s\n", s[1], s);
    exit(0);
}
