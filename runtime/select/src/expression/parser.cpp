// A recursive-descent parser of Python's expressions, which also takes C's &&, || and !.
#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "expression/tree.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace expression {
namespace {

using Kind = Node::Kind;

constexpr std::size_t max_characters = 100'000;

// These bound the recursion of the parser, and of all that walks a tree.
constexpr std::size_t max_nesting = 200;
constexpr std::size_t max_height = 1000;

constexpr auto two_character_symbols =
    std::to_array<std::string_view>({"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});
constexpr std::string_view keywords = " and or not in if else for ";
constexpr std::string_view forms_of_c =
    " + - * / % == != < <= > >= && || ! ( ) , min max ceil_div ";

bool is_among(std::string_view words, std::string_view word) {
  return support::contains(words, " " + std::string(word) + " ");
}

/// 0 for an operator that is not left-associative arithmetic. A higher one binds tighter.
int precedence_of(Operator by) {
  switch (by) {
    case Operator::bit_or:
      return 1;
    case Operator::bit_xor:
      return 2;
    case Operator::bit_and:
      return 3;
    case Operator::shift_left:
    case Operator::shift_right:
      return 4;
    case Operator::add:
    case Operator::subtract:
      return 5;
    case Operator::multiply:
    case Operator::divide:
    case Operator::floor_divide:
    case Operator::modulo:
      return 6;
    default:
      return 0;
  }
}

/// Whether the node's value is always 0 or 1.
bool is_truth_value(const Node& node) {
  if (node.kind == Kind::logical_and || node.kind == Kind::logical_or)
    return is_truth_value(*node.operands[0]) && is_truth_value(*node.operands[1]);
  return node.kind == Kind::logical_not ||
         (node.kind == Kind::binary && node.by >= Operator::equal && node.by <= Operator::in);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The length of the number, the name, the string or the symbol that `text` starts with.
std::size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] == '\'' || text[0] == '"')
    return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  const bool is_decimal = (is_digit(text[0]) || text[0] == '.') && !text.starts_with("0x");
  const auto continues_word = [&](std::size_t at) {
    const char c = text[at];
    if (c == '+' || c == '-') return is_decimal && (text[at - 1] == 'e' || text[at - 1] == 'E');
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
  };
  std::size_t length = 0;
  while (length < text.size() && continues_word(length)) ++length;
  if (length != 0) return length;
  return std::ranges::count(two_character_symbols, text.substr(0, 2)) != 0 ? 2 : 1;
}

class Parser {
 public:
  Parser(ExpressionTree& tree, const Variant& constants)
      : tree_(tree), constants_(constants), rest_(support::trim(tree.text)) {
    if (tree.text.size() > max_characters)
      tree.refuse(support::format("it is longer than {} characters", max_characters));
  }

  void parse() {
    tree_.root = sequence("", false);
    if (!rest_.empty()) tree_.refuse(support::format("'{}' is left over", support::excerpt(rest_)));
  }

 private:
  [[nodiscard]] std::string_view peek() const { return rest_.substr(0, token_length(rest_)); }

  std::string_view advance() {
    const std::string_view token = peek();
    rest_ = support::trim(rest_.substr(token.size()));
    return token;
  }

  void note_form(std::string_view form) {
    if (!is_among(forms_of_c, form)) tree_.c_division = false;
    if (form == "/") tree_.has_slash = true;
  }

  bool take(std::string_view symbol) {
    if (peek() != symbol) return false;
    note_form(advance());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) tree_.refuse(support::format("'{}' is missing", symbol));
  }

  template <class Accept>
  std::optional<Operator> take_operator(Accept accept) {
    for (auto by = Operator::add; by != Operator::subscript;
         by = static_cast<Operator>(static_cast<int>(by) + 1)) {
      if (accept(by) && take(symbol_of(by))) return by;
    }
    return std::nullopt;
  }

  [[nodiscard]] NodePointer make(Node node) const {
    for (const NodePointer& operand : node.operands) {
      node.height = std::max(node.height, operand->height + 1);
      for (const std::size_t slot : operand->free_slots) {
        const bool is_bound = node.kind == Kind::comprehension && slot == node.slot &&
                              &operand != node.operands.data();
        if (!is_bound) node.free_slots.insert(slot);
      }
    }
    if (node.height > max_height) tree_.refuse("it is nested too deeply");
    return std::make_shared<const Node>(std::move(node));
  }

  [[nodiscard]] NodePointer constant(Value value) const {
    return make({.constant = std::move(value)});
  }

  [[nodiscard]] NodePointer binary(Operator by, const NodePointer& a, const NodePointer& b) const {
    return make({.kind = Kind::binary, .operands = {a, b}, .by = by});
  }

  [[nodiscard]] NodePointer negation(const NodePointer& operand) const {
    return make({Kind::logical_not, {operand}});
  }

  /// Calls one of this class's parsing functions, one level deeper.
  NodePointer nested(NodePointer (Parser::*parse_part)()) {
    if (++nesting_ > max_nesting) tree_.refuse("it is nested too deeply");
    NodePointer node = (this->*parse_part)();
    --nesting_;
    return node;
  }

  std::size_t slot_of(std::string_view name) {
    const std::size_t slot = std::ranges::find(tree_.names, name) - tree_.names.begin();
    if (slot == tree_.names.size()) tree_.names.emplace_back(name);
    return slot;
  }

  struct Items {
    std::vector<NodePointer> nodes{};
    bool has_comma = false;
    bool is_comprehension = false;
  };

  /// The comma-separated expressions before `closer`, or one comprehension.
  Items items(std::string_view closer) {
    Items all;
    while (peek() != closer) {
      all.nodes.push_back(nested(&Parser::conditional));
      if (all.nodes.size() == 1 && take("for"))
        return {.nodes = {comprehension(all.nodes.front())}, .is_comprehension = true};
      if (!take(",")) break;
      all.has_comma = true;
    }
    return all;
  }

  /// A list if it has a comma or `is_list` is set, and otherwise its one expression.
  NodePointer sequence(std::string_view closer, bool is_list) {
    auto [nodes, has_comma, is_comprehension] = items(closer);
    if (nodes.empty() && closer.empty()) tree_.refuse("a number or a name is missing");
    if (is_comprehension || (nodes.size() == 1 && !is_list && !has_comma)) return nodes.front();
    return make({Kind::list, std::move(nodes)});
  }

  NodePointer comprehension(const NodePointer& element) {
    const std::string_view variable = advance();
    if (!support::is_identifier(variable)) tree_.refuse("a name is missing after 'for'");
    expect("in");
    Node node{.kind = Kind::comprehension, .slot = slot_of(variable)};
    node.operands = {nested(&Parser::disjunction), element};
    if (take("if")) node.operands.push_back(nested(&Parser::disjunction));
    return make(std::move(node));
  }

  NodePointer conditional() {
    NodePointer if_true = disjunction();
    if (!take("if")) return if_true;
    const NodePointer condition = disjunction();
    expect("else");
    return make({Kind::conditional, {condition, if_true, nested(&Parser::conditional)}});
  }

  /// C's operator gives 0 or 1, where Python's gives an operand.
  NodePointer logical(Kind kind, std::string_view word, std::string_view symbol,
                      NodePointer (Parser::*operand)()) {
    NodePointer left = (this->*operand)();
    for (bool is_c = false; (is_c = take(symbol)) || take(word);) {
      const NodePointer right = (this->*operand)();
      left = is_c ? make({kind, {truth_of(left), truth_of(right)}}) : make({kind, {left, right}});
    }
    return left;
  }

  [[nodiscard]] NodePointer truth_of(const NodePointer& node) const {
    return is_truth_value(*node) ? node : negation(negation(node));
  }

  NodePointer disjunction() { return logical(Kind::logical_or, "or", "||", &Parser::conjunction); }
  NodePointer conjunction() { return logical(Kind::logical_and, "and", "&&", &Parser::inversion); }
  NodePointer inversion() { return take("not") ? negation(nested(&Parser::inversion)) : chain(); }

  /// `a < b < c` is `a < b and b < c`.
  NodePointer chain() {
    NodePointer left = arithmetic(1);
    NodePointer whole;
    for (;;) {
      const bool is_negated = take("not");
      if (is_negated) expect("in");
      const auto by = is_negated ? Operator::in
                                 : take_operator([](Operator o) { return o >= Operator::equal; });
      if (!by) return whole ? whole : left;
      const NodePointer right = arithmetic(1);
      NodePointer link = binary(*by, std::exchange(left, right), right);
      if (is_negated) link = negation(link);
      whole = whole ? make({Kind::logical_and, {whole, link}}) : link;
    }
  }

  NodePointer arithmetic(int least) {
    NodePointer left = unary();
    while (const auto by = take_operator([&](Operator o) { return precedence_of(o) >= least; }))
      left = binary(*by, left, arithmetic(precedence_of(*by) + 1));
    return left;
  }

  NodePointer unary() {
    if (take("+")) return nested(&Parser::unary);
    if (take("-")) return binary(Operator::subtract, constant({}), nested(&Parser::unary));
    if (take("~"))
      return binary(Operator::bit_xor, constant(Value::integer(-1)), nested(&Parser::unary));
    if (take("!")) return negation(nested(&Parser::unary));
    NodePointer base = atom();
    while (take("[")) {
      base = binary(Operator::subscript, base, nested(&Parser::conditional));
      expect("]");
    }
    return take("**") ? binary(Operator::power, base, nested(&Parser::unary)) : base;
  }

  NodePointer atom() {
    for (const std::string_view brackets : {"()", "[]", "{}"}) {
      if (!take(brackets.substr(0, 1))) continue;
      NodePointer inner = sequence(brackets.substr(1), brackets != "()");
      expect(brackets.substr(1));
      return inner;
    }
    std::string_view token = advance();
    if (token.starts_with('\'') || token.starts_with('"')) return string(token);
    if (!token.empty() && (is_digit(token[0]) || token[0] == '.')) return number(token);
    support::consume(token, "math.");
    if (!support::is_identifier(token) || is_among(keywords, token))
      tree_.refuse("a number or a name is missing");
    return take("(") ? call(token) : name(token);
  }

  NodePointer string(std::string_view token) {
    if (token.size() < 2 || token.back() != token.front())
      tree_.refuse("a closing quote is missing");
    note_form("'");
    return constant(Value::text(std::string(token.substr(1, token.size() - 2))));
  }

  NodePointer number(std::string_view token) {
    std::string_view digits = token;
    const int base = support::consume(digits, "0x") ? 16 : 10;
    if (const auto whole = support::parse_number<std::int64_t>(digits, base))
      return constant(Value::integer(*whole));
    const auto real = support::parse_number<double>(token);
    if (!real || token.find_first_of(".eE") == std::string_view::npos)
      tree_.refuse(support::excerpt(token) + " is not a whole number of 64 bits, or a real one");
    note_form(".");
    return constant(Value::real(*real));
  }

  NodePointer call(std::string_view name) {
    const auto function = std::ranges::find(builtins(), name, &Builtin::name);
    if (function == builtins().end()) {
      tree_.refuse(support::format(
          "{} is not one of the functions {}", name,
          support::join(builtins(), ", ", [](const Builtin& builtin) { return builtin.name; })));
    }
    note_form(name);
    auto arguments = items(")").nodes;
    expect(")");
    if (arguments.size() < function->least_arguments || arguments.size() > function->most_arguments)
      tree_.refuse(support::format("{} cannot take {}", name,
                                   support::count_of(arguments.size(), "argument")));
    return make({.kind = Kind::call, .operands = std::move(arguments), .function = &*function});
  }

  NodePointer name(std::string_view word) {
    if (is_among(" True true False false ", word))
      return constant(Value::boolean(word.size() == 4));
    if (constants_.values().contains(word)) {
      const std::string& text = constants_.text(word);
      if (!text.starts_with('[')) return constant(Value::of_setting(text));
      Value::List list;
      for (const Setting& item : Expression(text).values())
        list.push_back(Value::of_setting(item.text));
      return constant(Value::list(std::move(list)));
    }
    const std::size_t slot = slot_of(word);
    return make({.kind = Kind::name, .slot = slot, .free_slots = {slot}});
  }

  ExpressionTree& tree_;
  const Variant& constants_;
  std::string_view rest_;
  std::size_t nesting_ = 0;
};

}  // namespace
}  // namespace expression

ExpressionTree parse_expression(std::string text, const ExpressionOptions& options) {
  std::string subject = support::format("{} '{}'", options.origin, support::excerpt(text, 80));
  ExpressionTree tree{std::move(text), std::move(subject), {}, {}, options.c_division};
  expression::Parser(tree, options.constants).parse();
  return tree;
}

}  // namespace ptxrt::detail
