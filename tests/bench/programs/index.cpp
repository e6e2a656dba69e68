// A workload for perf: the containers, regular expressions and streams of the standard library, much of them inlined.
#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::string invent(std::mt19937 &random) {
    std::ostringstream text;
    for (int word = 0; word < 200; word++)
        text << "key" << random() % 500 << '=' << random() % 1000 << ' ';
    return text.str();
}

std::map<std::string, std::vector<int>> parse(const std::string &text) {
    static const std::regex pair("([a-z]+[0-9]+)=([0-9]+)");
    std::map<std::string, std::vector<int>> index;
    for (std::sregex_iterator match(text.begin(), text.end(), pair), end; match != end; ++match)
        index[(*match)[1]].push_back(std::stoi((*match)[2]));
    return index;
}

} // namespace

int main(int count, char **arguments) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::seconds(count > 1 ? std::stoi(arguments[1]) : 1);
    std::mt19937 random(1);
    std::vector<int> all;
    while (Clock::now() < deadline) {
        all.clear();
        for (const auto &[key, values] : parse(invent(random)))
            all.insert(all.end(), values.begin(), values.end());
        std::sort(all.begin(), all.end());
    }
    return all.empty();
}
