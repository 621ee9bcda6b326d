#pragma once

/// An OpenCL layer for tests, loaded through OPENCL_LAYERS. It plays other devices in front of PoCL's, injects faults
/// and counts what the driver is asked for. It follows a script, first from the variable CNOCL_FAULTS:
///
///     {"devices": ["tahiti-catalyst", {"like": "pitcairn-orca", "pci": "04:00.0"}],
///      "faults": [{"call": "clEnqueueNDRangeKernel", "effect": "fail", "code": -5, "after": 20, "times": 1}]}
///
/// A device is an id from tests/samples/devices.json, or fields of such a sample. Device i is played by PoCL's i-th,
/// so set POCL_DEVICES to as many. Devices with one platform_name share a platform. `pci_query` is khr, amd or nv.
/// An AMD card with `free_mem` reports that many bytes as free, less those of all live buffers.
///
/// A fault applies to the calls of `call` that meet all its conditions: `device` (a position in the script), `kernel`
/// (the one being launched, or else the last on the queue), `source` (text in a program or its options) and
/// `above_bytes` (of all live buffers). Of those it passes over `after`, and then strikes `times` (default: always).
/// The effects:
///
///     fail     The call gives `code`. On clGetEventInfo, the command has ended with `code`.
///     hang     The call blocks until the next script. A launch returns instead, and then never ends.
///     abort    The call ends the process, as a driver's failed assertion does.
///     skip     A launch ends at once and does nothing.
///     slow     A launch is said to have taken `step_ms` for each step, the difference of its last two arguments.
///     corrupt  A read has a bit flipped in one of every `one_in` records of `record_bytes`, from `first_byte` on.
///     replace  clCreateProgramWithSource compiles `with` in place of the text `text`. No binary is taken or given.
///     cut      The same, for `text` and the rest of its line.
///
/// With `"timing": {"step_ms": 0.25}`, each step of a launch takes that long on the played card, from when it is
/// flushed and its queue is free. No event completes sooner. Further keys play what real drivers do:
///
///     events_per_flush   The launches of one flush complete together. Counted as "shared flushes".
///     profiling_blocks   On a profiling queue, a look at a launch blocks until it ends. Counted as "blocked looks".
///     tick_ms            After a sleep, the host's next look at a launch comes on a tick of this length.
///     queues_take_turns  The card runs one launch at a time.
extern "C" {

/// Replaces the script, and ends all hangs.
__attribute__((visibility("default"))) void fault_layer_play(const char* script);

/// Since the script began: the calls of an OpenCL function, or "strikes" of faults. Or now: live "contexts", "queues",
/// "programs", "kernels", "buffers" or "events". Also "kernels created elsewhere", on another thread than built their
/// program; "busy us", the microseconds that the played card has spent in launches; and "longest launch steps".
__attribute__((visibility("default"))) long fault_layer_count(const char* what);
}
