#pragma once

#include <cstdint>
#include <span>

#include "opencl/probes/probe_kernel.hpp"
#include "support/hex.hpp"

/// AES-128 and AES-256 in ECB mode: for testing devices, not for protecting data.
namespace cnocl::probes::aes {

enum class Direction { encrypt, decrypt };
enum class Order { column, table };  ///< As the setting aes_order.

struct Task {
    Bytes key;
    std::uint64_t data_bytes = 0;
    Direction direction = Direction::encrypt;
    Order order = Order::column;
};

/// Totals in seconds.
struct Times {
    double kernel = 0;
    double total = 0;  ///< With the copies to and from the device.
};

/// Throws Error (bad_input) unless the data is a positive multiple of 256 bytes and the key has 16 or 32.
void validate(const Task& task);

/// The encryption schedule of FIPS 197.
[[nodiscard]] Bytes expand_key(ByteView key);

/// Takes a task's data through a device, a piece at a time.
class Cipher {
public:
    /// Validates the task before it touches the device.
    Cipher(const opencl::Device& device, const Task& task);

    /// The most that apply() takes. It fits the device's memory, and is a launch far below any watchdog's limit.
    [[nodiscard]] std::size_t piece_bytes() const { return piece_bytes_; }

    /// Encrypts or decrypts whole blocks in place.
    void apply(std::span<std::uint8_t> piece);

    [[nodiscard]] Times times() const { return times_; }

    /// The device time of a plain copy of piece_bytes(), which moves what the kernel moves and computes nothing.
    [[nodiscard]] double copy_seconds() const;

private:
    double launch(std::size_t blocks);

    ProbeKernel probe_;
    std::size_t piece_bytes_;
    std::size_t work_items_;
    cl::Buffer schedule_;
    cl::Buffer input_;
    cl::Buffer output_;
    Times times_;
};

}  // namespace cnocl::probes::aes
