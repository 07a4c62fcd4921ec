BEGIN
{
    this->a = (uint64_t *)alloca(16);
    printf("%x %x %x\n", htons(0x1234), ntohl(0x12345678), htonll(1));
    this->a[0] = htonll(0xc000020100a0ff00);
    printf("%s %s\n", inet_ntoa(this->a), link_ntop(ARPHRD_ETHER, this->a));
    this->a[0] = htonll(0x20010db800000001);
    this->a[1] = htonll(0x0000000000000abc);
    printf("%s\n", inet_ntop(AF_INET6, this->a));
    this->a[0] = 0;
    this->a[1] = htonll(0xffffc0000201);
    printf("%s\n", inet_ntop(AF_INET6, this->a));
    exit(0);
}
