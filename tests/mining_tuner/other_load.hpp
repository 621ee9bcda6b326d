#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace cnocl::test {

/// What other programs take of a card: steps, bursts and slow drift, at random moments, until it is quiet for good.
class OtherLoad {
public:
    OtherLoad(std::mt19937& random, double busy_seconds) : busy_seconds_{busy_seconds} {
        const auto between = [&](double least, double most) {
            return std::uniform_real_distribution{least, most}(random);
        };
        for (auto steps = random() % 3; steps > 0; --steps) {
            const double start = between(0, busy_seconds);
            spells_.push_back({start, start + between(20, 300), between(0.4, 0.95)});
        }
        if (random() % 4 != 0) {
            const double mean_gap = between(5, 120);
            double start = between(0, mean_gap);
            while (start < busy_seconds) {
                spells_.push_back({start, start + between(1, 8), between(0.3, 0.9)});
                start += between(0, 2 * mean_gap);
            }
        }
        if (random() % 2 != 0) drift_ = {between(0, 0.2), between(120, 600), between(0, 1)};
    }

    /// The share of the card that is left at this second.
    [[nodiscard]] double share_left(double second) const {
        if (second >= busy_seconds_) return 1;
        double share = 1 - drift_.depth * std::abs(2 * std::fmod(second / drift_.period + drift_.phase, 1) - 1);
        for (const Spell& spell : spells_) share *= spell.start <= second && second < spell.end ? spell.share_left : 1;
        return share;
    }

    /// Its mean over a span.
    [[nodiscard]] double share_left(double start, double seconds) const {
        constexpr int samples = 8;
        double sum = 0;
        for (int sample = 0; sample < samples; ++sample) sum += share_left(start + seconds * (sample + 0.5) / samples);
        return sum / samples;
    }

private:
    struct Spell {
        double start = 0;
        double end = 0;
        double share_left = 1;
    };
    struct Drift {
        double depth = 0;
        double period = 1;
        double phase = 0;
    };

    double busy_seconds_ = 0;
    std::vector<Spell> spells_;
    Drift drift_;
};

}  // namespace cnocl::test
