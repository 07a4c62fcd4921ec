// Calls geometry::Square::area ten times. For odd numbers it throws, through geometry::check.
// One more exception passes through the C library's pthread_once.
#include <cstdio>
#include <mutex>
#include <stdexcept>

namespace geometry {

struct Shape {
    int sides = 4;
};

[[gnu::noipa]] void check(int number)
{
    if (number % 2)
        throw std::invalid_argument("odd");
}

struct Square : Shape {
    [[gnu::noipa]] int area(int side) const
    {
        check(side);
        return side * side;
    }
};

} // namespace geometry

int main()
{
    int caught = 0;
    for (int side = 0; side < 10; side++) {
        try {
            geometry::Square().area(side);
        } catch (const std::invalid_argument &) {
            caught++;
        }
    }
    try {
        static std::once_flag flag;
        std::call_once(flag, [] { throw 0; });
    } catch (int) {
        std::printf("caught %d\n", caught);
    }
}
