// From a line of text to an Instruction.

#include "tests/amd/interpreter/instruction.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "backend/core/knob_values.hpp"

namespace cnocl::test::amd {
namespace {

bool is_one_of(std::string_view word, std::string_view list) {
    for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
    }
    return false;
}

/// Takes the two ends off the word, if it has both.
bool strip(std::string_view& word, std::string_view front, std::string_view back = "") {
    if (!word.starts_with(front) || !word.ends_with(back)) return false;
    word = word.substr(front.size(), word.size() - front.size() - back.size());
    return true;
}

/// Splits at spaces and commas, but not at those within brackets.
std::vector<std::string_view> tokens_of(std::string_view line) {
    std::vector<std::string_view> tokens;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i <= line.size(); ++i) {
        const char letter = i < line.size() ? line[i] : ' ';
        if (letter == '(' || letter == '[') ++depth;
        if (letter == ')' || letter == ']') --depth;
        if (depth > 0 || (letter != ' ' && letter != ',')) continue;
        if (i > start) tokens.push_back(line.substr(start, i - start));
        start = i + 1;
    }
    return tokens;
}

/// "vcc", "v7" or "s[4:5]".
bool parse_register(std::string_view word, Operand& operand) {
    static const std::map<std::string_view, std::pair<unsigned, unsigned>> named{
        {"vcc", {sgpr::vcc, 2}},
        {"vcc_lo", {sgpr::vcc, 1}},
        {"vcc_hi", {sgpr::vcc + 1, 1}},
        {"exec", {sgpr::exec, 2}},
        {"exec_lo", {sgpr::exec, 1}},
        {"exec_hi", {sgpr::exec + 1, 1}},
        {"flat_scratch_lo", {sgpr::flat_scratch, 1}},
        {"flat_scratch_hi", {sgpr::flat_scratch + 1, 1}},
        {"ttmp7", {sgpr::ttmp0 + 7, 1}},
        {"ttmp9", {sgpr::ttmp0 + 9, 1}},
        {"m0", {sgpr::m0, 1}},
        {"null", {sgpr::null, 1}}};
    if (const auto found = named.find(word); found != named.end()) {
        operand.kind = Operand::Kind::scalar;
        operand.index = found->second.first;
        operand.words = found->second.second;
        return true;
    }
    if (word.size() < 2 || (word[0] != 'v' && word[0] != 's') || !contains("[0123456789", word.substr(1, 1)))
        return false;
    const std::vector<std::string_view> ends = split_words(word.substr(1), "[:]");
    operand.kind = word[0] == 'v' ? Operand::Kind::vector : Operand::Kind::scalar;
    operand.index = static_cast<unsigned>(parse_number(ends.at(0)));
    operand.words = static_cast<unsigned>(parse_number(ends.back())) - operand.index + 1;
    return true;
}

/// Half of a table's address, as in "AES_SBOX@rel32@lo+4". Here s_getpc gives 0, so the relative address is the
/// absolute one, less the distance from s_getpc that the compiler has added.
Wide relocate(std::string_view word, const Symbols& symbols, unsigned generation) {
    const std::vector<std::string_view> parts = split_words(word, "@");
    const auto table = symbols.find(parts.front());
    if (parts.size() != 3 || parts[1] != "rel32" || table == symbols.end()) throw Fault{"no such table"};
    const bool high = parts[2].starts_with("hi");
    const Wide distance = (high ? 12U : 4U) + (generation >= 12 ? 4U : 0U);
    const Wide address = table->second + static_cast<Wide>(parse_number(parts[2].substr(2))) - distance;
    return high ? address >> 32U : static_cast<Word>(address);
}

Wide parse_constant(std::string_view word, const Symbols& symbols, unsigned generation) {
    if (word == "off") return 0;
    if (const auto label = symbols.find(word); label != symbols.end()) return label->second;
    if (contains(word, "@")) return relocate(word, symbols, generation);
    if (strip(word, "gpr_idx(", ")")) {
        return (contains(word, "SRC0") ? 1U : 0U) | (contains(word, "SRC1") ? 2U : 0U) |
               (contains(word, "SRC2") ? 4U : 0U) | (contains(word, "DST") ? 8U : 0U);
    }
    float real = 0;
    if (contains(word, ".") && std::from_chars(word.begin(), word.end(), real).ptr == word.end()) {
        return std::bit_cast<Word>(real);
    }
    return static_cast<Wide>(parse_number(word));
}

Operand parse_operand(std::string_view word, const Symbols& symbols, unsigned generation) {
    Operand operand;
    operand.negate =
        strip(word, "neg(", ")") || (word.size() > 1 && contains("|vs", word.substr(1, 1)) && strip(word, "-"));
    operand.absolute = strip(word, "|", "|");
    operand.sign_extend = strip(word, "sext(", ")");
    if (!parse_register(word, operand)) operand.value = parse_constant(word, symbols, generation);
    return operand;
}

Field parse_field(std::string_view name) {
    if (name == "DWORD") return {};
    const unsigned bits = name.starts_with("BYTE_") ? 8 : 16;
    return {bits * static_cast<unsigned>(parse_number(name.substr(5))), bits};
}

/// The lanes whose group is in the mask. The four groups have `size` lanes each, and repeat.
Wide lanes_in_groups(std::string_view mask, unsigned size) {
    Wide lanes = 0;
    for (unsigned lane = 0; lane < most_lanes; ++lane) {
        lanes |= static_cast<Wide>(parse_number(mask) >> (lane / size % 4) & 1) << lane;
    }
    return lanes;
}

void apply_modifier(Instruction& instruction, std::string_view modifier) {
    const std::string_view key = modifier.substr(0, modifier.find(':'));
    const std::string_view value = modifier.substr(std::min(key.size() + 1, modifier.size()));
    if (const std::optional<LanePattern> pattern = lane_pattern(key, value)) {
        instruction.pattern = pattern;
    } else if (key == "offset" || key == "offset0") {
        instruction.offset = parse_number(value);
    } else if (key == "offset1") {
        instruction.second_offset = parse_number(value);
    } else if (key == "src0_sel" || key == "src1_sel") {
        instruction.operands.at(instruction.first_source + (key == "src1_sel" ? 1 : 0)).field = parse_field(value);
    } else if (key == "dst_sel") {
        instruction.result_field = parse_field(value);
    } else if (key == "dst_unused" && value != "UNUSED_SEXT") {
        instruction.keeps_other_fields = value == "UNUSED_PRESERVE";
    } else if (key == "row_mask" || key == "bank_mask") {
        instruction.enabled_lanes &= lanes_in_groups(value, key == "row_mask" ? 16 : 4);
    } else if (key == "bound_ctrl") {
        instruction.missing_lanes_are_zero = true;
    } else if (key == "clamp") {
        instruction.clamp = true;
    } else if (!is_one_of(key, "addr64 offen glc slc dlc th scope")) {  // The operands show these, or only caches care.
        throw Fault{"no such modifier"};
    }
}

bool is_modifier(std::string_view word) {
    return word.find(':') < word.find('[') ||
           is_one_of(word, "addr64 offen glc slc dlc clamp row_mirror row_half_mirror");
}

/// Waits, hints and cache control, which change nothing where every instruction completes at once. The switches of
/// the denormal mode belong to the driver's division, which v_div_fixup_f32 does whole.
bool has_no_effect(std::string_view name) {
    return name.starts_with("s_wait") ||
           is_one_of(name,
                     "s_nop s_delay_alu s_clause s_sendmsg s_setprio s_inst_prefetch s_set_inst_prefetch_distance "
                     "s_denorm_mode s_setreg_imm32_b32 s_setreg_b32 s_barrier_signal buffer_gl0_inv buffer_gl1_inv "
                     "buffer_wbinvl1 buffer_wbinvl1_vol global_inv global_wb");
}

/// Settles the name and which operands are results. Up to gfx8, v_add_u32 and its like have a carry.
void classify(Instruction& instruction) {
    std::string& name = instruction.name;
    if (instruction.operands.size() == 4 &&
        is_one_of(name, "v_add_i32 v_sub_i32 v_subrev_i32 v_add_u32 v_sub_u32 v_subrev_u32")) {
        name.replace(name.size() - 3, 3, "co_u32");
    }
    if (!name.starts_with("v_")) return;
    if (name.starts_with("v_cmp")) {
        instruction.first_source = instruction.operands.size() - 2;
    } else if (contains(name, "_co_") ||
               is_one_of(name, "v_addc_u32 v_subb_u32 v_subbrev_u32 v_mad_u64_u32 v_mad_i64_i32 v_div_scale_f32")) {
        instruction.first_source = 2;
    }
}

Instruction decode_single(std::string_view line, const Symbols& symbols, unsigned generation) {
    const std::vector<std::string_view> tokens = tokens_of(line);
    std::string_view name = tokens.at(0);
    for (const char* encoding : {"_dpp", "_sdwa", "_e32", "_e64"}) strip(name, "", encoding);
    Instruction instruction;
    instruction.text = line;
    instruction.name = strip(name, "v_dual_") ? "v_" + std::string{name} : std::string{name};
    if (has_no_effect(instruction.name)) {
        instruction.execute = [](Wave&, const Instruction&) {};
        return instruction;
    }

    auto token = tokens.begin() + 1;
    for (; token != tokens.end() && !is_modifier(*token); ++token) {
        instruction.operands.push_back(parse_operand(*token, symbols, generation));
    }
    classify(instruction);
    for (; token != tokens.end(); ++token) apply_modifier(instruction, *token);

    instruction.execute = find_comparison(instruction);
    if (!instruction.execute) instruction.execute = find_memory_operation(instruction, generation);
    if (!instruction.execute) instruction.execute = find_scalar_operation(instruction);
    if (!instruction.execute) instruction.execute = find_vector_operation(instruction);
    if (!instruction.execute) throw Fault{"no such operation"};
    return instruction;
}

}  // namespace

std::int64_t parse_number(std::string_view text) {
    std::string_view digits = text;
    const bool negative = !strip(digits, "+") && strip(digits, "-");
    const int base = strip(digits, "0x") ? 16 : 10;
    Wide value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (error != std::errc{} || end != digits.end()) throw Fault{std::string{text} + " is no number"};
    return static_cast<std::int64_t>(negative ? 0 - value : value);
}

Execute look_up(const std::vector<Operation>& table, std::string_view name) {
    const auto row = std::ranges::find_if(table, [&](const Operation& each) { return is_one_of(name, each.names); });
    return row == table.end() ? nullptr : row->execute;
}

Instruction decode(std::string_view line, const Symbols& symbols, unsigned generation) {
    try {
        const std::size_t join = line.find(" :: ");
        Instruction instruction = decode_single(line.substr(0, join), symbols, generation);
        if (join != std::string_view::npos) {
            instruction.partner.push_back(decode_single(line.substr(join + 4), symbols, generation));
        }
        return instruction;
    } catch (const Fault& fault) {
        throw Fault{"unknown instruction (" + std::string{fault.what()} + "): " + std::string{line}};
    }
}

}  // namespace cnocl::test::amd
