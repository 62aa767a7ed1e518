// Times libtare and a peer in turns, so that both meet the same noise.
#ifndef TARE_BENCH_TIMING_HPP
#define TARE_BENCH_TIMING_HPP

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

template <typename Work> double seconds_of(Work work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> samples)
{
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

// Prints the name and the median of what each side returns, for the suite to read.
template <typename Own, typename Peer> void compare(const std::string &name, Own own, Peer peer)
{
    std::vector<double> own_samples;
    std::vector<double> peer_samples;
    own();
    peer();
    for (int round = 0; round < 15; round++) {
        own_samples.push_back(own());
        peer_samples.push_back(peer());
    }
    std::printf("%s %.9g %.9g\n", name.c_str(), median(own_samples), median(peer_samples));
}

#endif
