// Stages through the C++ guard, with allocations through `new`.
#include <memory>
#include <stdexcept>
#include <tare/tare.hpp>

struct alignas(64) line {
    char bytes[64];
};

void *volatile sink;

int main()
{
    {
        tare::stage_scope stage("new");
        auto plain = std::make_unique<char[]>(1000);
        auto aligned = std::make_unique<line>();
        sink = plain.get();
        sink = aligned.get();
        stage.add_items(2);
        stage.add_items(3);
    }
    try {
        tare::stage_scope stage("thrown");
        throw std::runtime_error("on purpose");
    } catch (const std::runtime_error &) {
        tare::stage_scope stage("after");
        tare_stage_set_output(stage, 9);
        stage.end();
    }
}
