// A small word index. PLANT, set at build time, names the one function that is made slower.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

#define PLANTED(name) (std::string_view(PLANT) == #name)

namespace search
{

using Words = std::vector<std::string>;

static Words make_document(uint32_t seed)
{
    Words words;
    for (int i = 0; i < 200; i++) {
        seed = seed * 1664525 + 1013904223;
        words.push_back("a-rather-long-term-" + std::to_string((seed >> 8) % 3000));
    }
    return words;
}

// More work, in a template.
template <typename Text> uint64_t fingerprint(const Text &word)
{
    uint64_t sum = 0;
    for (int pass = 0; pass < (PLANTED(fingerprint) ? 4 : 1); pass++)
        for (char letter : word)
            sum = (sum ^ static_cast<uint8_t>(letter)) * 1099511628211U;
    return sum;
}

class Index
{
public:
    // Copies, whose time is in the allocator.
    void add(const Words &words)
    {
        for (int i = 0; i < (PLANTED(add) ? 2 : 0); i++)
            last = Words(words);
        for (const auto &word : words)
            counts[word]++;
    }

    // A worse algorithm, all of it inside the standard library.
    uint32_t median_count() const
    {
        std::vector<uint32_t> all;
        for (const auto &entry : counts)
            all.push_back(entry.second * 7919 + static_cast<uint32_t>(all.size() * 31 % 1009));
        auto middle = all.begin() + static_cast<long>(all.size() / 2);
        if (PLANTED(median_count))
            std::sort(all.begin(), all.end());
        else
            std::nth_element(all.begin(), middle, all.end());
        return *middle;
    }

    // A sleep.
    void commit()
    {
        if (PLANTED(commit))
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        last.clear();
    }

private:
    std::unordered_map<std::string, uint32_t> counts;
    Words last;
};

class Scorer
{
public:
    // A lock that is held for too long.
    void score(uint64_t state)
    {
        std::unique_lock<std::mutex> guard(lock, std::defer_lock);
        if (PLANTED(score))
            guard.lock();
        for (long i = 0; i < 12000000; i++) {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
        }
        if (!guard)
            guard.lock();
        total += state;
    }

    uint64_t total = 0;

private:
    std::mutex lock;
};

} // namespace search

int main()
{
    search::Index index;
    uint64_t total = 0;
    for (uint32_t i = 0; i < 1600; i++) {
        search::Words words = search::make_document(i);
        for (const auto &word : words)
            total += search::fingerprint(word);
        index.add(words);
        if (i % 8 == 0)
            total += index.median_count();
        if (i % 160 == 0)
            index.commit();
    }
    search::Scorer scorer;
    std::thread first([&] { scorer.score(total); });
    std::thread second([&] { scorer.score(total + 1); });
    first.join();
    second.join();
    return scorer.total == 0;
}
