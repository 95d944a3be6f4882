#include "ptxrt/ptx/body.hpp"

#include <algorithm>

#include "constant_expression.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view opcodes =
    " abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra"
    " brev brkpt brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta"
    " discard div dp2a dp4a elect ex2 exit fence fma fns getctarank griddepcontrol isspacep istypep"
    " ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min mma mov movmatrix"
    " mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red redux"
    " rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore"
    " stacksave stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp tex tld4"
    " trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4"
    " vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor ";

class BodyParser {
 public:
  BodyParser(std::string_view text, std::size_t line, const std::string& file)
      : lexer_(text, line), file_(file) {}

  std::vector<Statement> statements() {
    while (lexer_.peek().kind != TokenKind::end) statement();
    return std::move(statements_);
  }

  Operand operand(std::size_t depth = 0) {
    if (depth > max_operand_depth) fail();
    const bool starts_list =
        lexer_.peek().is('(') && ((in_call_ && depth == 1) || !starts_constant(lexer_));
    if (starts_list && lexer_.accept('('))
      return {.kind = Kind::list, .parts = operands_until(')', depth)};
    if (lexer_.accept('[')) return address(depth);

    Operand first = lexer_.accept('{')
                        ? Operand{.kind = Kind::vector, .parts = operands_until('}', depth)}
                        : term();
    if (first.kind == Kind::name && lexer_.accept('[')) {
      first.parts = {term()};
      expect(']');
    } else if (first.kind != Kind::vector && lexer_.accept('(')) {
      first.kind = Kind::list;
      first.parts = operands_until(')', depth);
      first.value += offset();
    }
    if (lexer_.accept('|')) return {.kind = Kind::pair, .parts = {first, term()}};
    return first;
  }

 private:
  static constexpr std::size_t max_operand_depth = 16;

  [[noreturn]] void fail() const {
    const Token& token = lexer_.peek();
    throw InputError(file_, token.line,
                     support::format("syntax error near '{}'",
                                     token.text.empty() ? "}" : support::excerpt(token.text)));
  }

  void expect(char symbol) {
    if (!lexer_.accept(symbol)) fail();
  }

  void statement() {
    const Token token = lexer_.peek();
    if (lexer_.accept('{')) {
      statements_.emplace_back(Brace::open);
    } else if (lexer_.accept('}')) {
      statements_.emplace_back(Brace::close);
    } else if (token.kind == TokenKind::dotted) {
      directive();
    } else if (lexer_.accept('@')) {
      if (lexer_.peek().is('@')) return lexer_.skip_line(token.line);  // @@DWARF
      const Operand guard = term();
      instruction(word(), guard);
    } else if (!lexer_.accept(';')) {
      const Token name = word();
      lexer_.accept(':') ? label(name) : instruction(name, std::nullopt);
    }
  }

  Token word() {
    if (lexer_.peek().kind != TokenKind::word) fail();
    return lexer_.next();
  }

  void label(const Token& name) {
    Label label{.name = name.text};
    if (lexer_.accept(".branchtargets")) label.targets = operands_until(';', 0);
    statements_.emplace_back(std::move(label));
  }

  void location(std::size_t line) {
    Location place{lexer_.accept_integer().value_or(0), lexer_.accept_integer().value_or(0)};
    while (lexer_.peek().kind != TokenKind::end && lexer_.peek().line == line)
      place.inlined = lexer_.next().text == "inlined_at" || place.inlined;
    statements_.emplace_back(place);
  }

  void directive() {
    const Token token = lexer_.peek();
    if (lexer_.accept(".loc")) return location(token.line);
    if (token.text == ".file") return lexer_.skip_line(token.line);

    const bool external = lexer_.accept(".extern");
    if (parse_space(lexer_.peek().text)) {
      std::vector<Variable> variables;
      if (!parse_declaration(lexer_, variables, false)) fail();
      for (auto& variable : variables) {
        if (external) variable.linkage = Linkage::external;
        statements_.emplace_back(variable);
      }
    } else if (token.text == ".pragma" || token.text.starts_with(".call")) {
      while (lexer_.peek().kind != TokenKind::end && !lexer_.peek().is(';')) lexer_.next();
    } else {
      fail();
    }
    expect(';');
  }

  void instruction(const Token& opcode, std::optional<Operand> guard) {
    Instruction instruction{.line = opcode.line, .guard = std::move(guard), .opcode = opcode.text};
    while (lexer_.peek().kind == TokenKind::dotted) {
      instruction.modifiers.push_back(lexer_.next().text);
    }
    in_call_ = opcode.text == "call";
    instruction.operands = operands_until(';', 0);
    statements_.emplace_back(std::move(instruction));
  }

  std::vector<Operand> operands_until(char close, std::size_t depth) {
    std::vector<Operand> operands;
    if (lexer_.accept(close)) return operands;
    do {
      operands.push_back(operand(depth + 1));
    } while (lexer_.accept(','));
    expect(close);
    return operands;
  }

  Operand address(std::size_t depth) {
    Operand address = term();
    if (address.kind != Kind::name && address.kind != Kind::integer) fail();
    address.kind = Kind::address;
    if (lexer_.accept(',')) {
      address.parts = operands_until(']', depth);
    } else {
      expect(']');
    }
    lexer_.accept(".unified");  // With one device, a unified address is an ordinary one.
    return address;
  }

  /// A constant, or a name with any integer that is added to it.
  Operand term() {
    if (starts_constant(lexer_)) return constant();
    const bool negated = lexer_.accept('!') || lexer_.accept('-');
    Operand term{.name = word().text, .negated = negated};
    if (lexer_.peek().kind == TokenKind::dotted) term.component = lexer_.next().text;
    term.value = offset();
    return term;
  }

  std::uint64_t offset() {
    if (!lexer_.peek().is('+') && !lexer_.peek().is('-')) return 0;
    const Operand sum = constant();
    if (sum.kind != Kind::integer) fail();
    return sum.value;
  }

  Operand constant() {
    std::optional<Operand> value = parse_constant(lexer_);
    if (!value) fail();
    return std::move(*value);
  }

  Lexer lexer_;
  const std::string& file_;
  std::vector<Statement> statements_;
  bool in_call_ = false;  ///< There (1) is a list of arguments, and not an expression.
};

}  // namespace

std::string Instruction::spelling() const {
  return std::string(opcode) + support::join(modifiers, "");
}

std::vector<Statement> parse_body(const Routine& routine, const std::string& file) {
  return BodyParser(routine.body.value_or(""), routine.body_line, file).statements();
}

Operand parse_initializer(const Variable& variable, const std::string& file) {
  return BodyParser(variable.initializer, variable.line, file).operand();
}

bool is_opcode(std::string_view name) {
  return support::contains(opcodes, support::format(" {} ", name));
}

}  // namespace ptxrt::ptx
