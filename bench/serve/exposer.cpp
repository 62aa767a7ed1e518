// The peer: writer.c's counters, served by prometheus-cpp. Prints its port, and runs until
// its input ends. Usage: exposer SERIES
#include <iostream>
#include <limits>
#include <string>

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/registry.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    auto registry = std::make_shared<prometheus::Registry>();
    auto &family = prometheus::BuildCounter()
                       .Name("requests_total")
                       .Help("Requests served.")
                       .Labels({{"program", "writer"}})
                       .Register(*registry);
    for (long i = 0, count = std::strtol(argv[1], nullptr, 10); i < count; i++)
        family
            .Add({{"route", "/route/" + std::to_string(i % 100)},
                  {"tenant", "tenant-" + std::to_string(i / 100)}})
            .Increment(static_cast<double>(i));
    prometheus::Exposer exposer("127.0.0.1:0");
    exposer.RegisterCollectable(registry);
    std::cout << exposer.GetListeningPorts().at(0) << std::endl;
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}
