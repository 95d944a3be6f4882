#include "ptxrt/ptx/outline.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "driver_functions.hpp"
#include "pointer_tracker.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

using support::format;

std::optional<Linkage> parse_linkage(std::string_view dotted) {
  if (dotted == ".visible") return Linkage::visible;
  if (dotted == ".weak" || dotted == ".common") return Linkage::weak;
  if (dotted == ".extern") return Linkage::external;
  return std::nullopt;
}

class OutlineParser {
 public:
  OutlineParser(std::string_view text, const std::string& file) : lexer_(text), file_(file) {}

  Outline parse() {
    while (!at_end()) statement();
    collect_undefined();
    return std::move(outline_);
  }

 private:
  [[nodiscard]] bool at_end() const { return lexer_.peek().kind == TokenKind::end; }

  [[noreturn]] void cut_short(std::size_t line, std::string_view what) const {
    throw InputError(file_, line,
                     format("the file ends inside {}, which starts here: it is cut short, or a "
                            "closing bracket is missing",
                            support::excerpt(what, 120)));
  }

  void statement() {
    Linkage linkage = Linkage::internal;
    const Token first = lexer_.peek();
    while (const auto given = parse_linkage(lexer_.peek().text)) {
      linkage = *given;
      lexer_.next();
      if (at_end()) cut_short(first.line, "a declaration");
    }
    const Token token = lexer_.peek();
    if (token.text == ".entry" || token.text == ".func") {
      routine(linkage);
    } else if (parse_space(token.text)) {
      variables(linkage);
    } else if (token.text == ".section") {
      while (!at_end() && !lexer_.peek().is('{')) lexer_.next();
      skip_braces(token.line, "a section", [](const Token&) {});
    } else if (lexer_.accept(".alias")) {
      const auto alias = lexer_.next().text;
      defined_.insert(alias);
      if (lexer_.accept(',')) outline_.aliases[alias] = lexer_.peek().text;
      skip_statement(token);
    } else if (!header_directive()) {
      // Old compilers write debug data on lines that start with @@DWARF.
      const bool harmless =
          token.is('@') || token.is(';') || token.text == ".loc" || token.text == ".pragma";
      if (!harmless) outline_.skipped.push_back(token);
      skip_statement(token);
    }
  }

  bool header_directive() {
    const std::size_t line = lexer_.peek().line;
    if (lexer_.accept(".version")) {
      if (const auto version = Version::parse(lexer_.next().text)) {
        outline_.version = {*version, line};
      }
    } else if (lexer_.accept(".target")) {
      do {
        const auto name = lexer_.next().text;
        if (const auto arch = Arch::parse(name)) outline_.target = {*arch, line};
      } while (lexer_.accept(','));
    } else if (lexer_.accept(".address_size")) {
      outline_.address_size = {static_cast<unsigned>(lexer_.accept_integer().value_or(0)), line};
    } else if (lexer_.accept(".file")) {
      const auto number = lexer_.accept_integer();
      const Token name = lexer_.peek();
      if (number && name.kind == TokenKind::string && name.text.size() >= 2) {
        outline_.files[*number] = name.text.substr(1, name.text.size() - 2);
      }
      lexer_.skip_line(line);
    } else {
      return false;
    }
    return true;
  }

  /// Passes over the rest of a line, or up to a `;`, with any braces that open on the way.
  void skip_statement(const Token& first) {
    const std::size_t line = lexer_.peek().line;
    while (!at_end() && lexer_.peek().line == line && !lexer_.accept(';')) {
      if (lexer_.peek().is('{')) {
        skip_braces(first.line, "a block", [](const Token&) {});
        return;
      }
      lexer_.next();
    }
  }

  /// Skips from an opening brace through the matching one. Calls `visit` for each token between
  /// them, and returns their text.
  template <class Visit>
  std::string_view skip_braces(std::size_t line, std::string_view what, Visit visit) {
    const Token open = lexer_.next();
    for (std::size_t depth = 1; !at_end();) {
      const Token token = lexer_.next();
      if (token.is('}') && --depth == 0) return {open.text.data() + 1, token.text.data()};
      if (token.is('{') && ++depth > max_nesting) {
        throw InputError(file_, token.line, format("braces nest deeper than {}", max_nesting));
      }
      visit(token);
    }
    cut_short(line, what);
  }

  void variables(Linkage linkage) {
    const Token first = lexer_.peek();
    const std::size_t before = outline_.variables.size();
    const bool read = parse_declaration(lexer_, outline_.variables, false);
    if (at_end()) cut_short(first.line, "a declaration");
    for (std::size_t i = before; i < outline_.variables.size(); ++i) {
      Variable& variable = outline_.variables[i];
      variable.linkage = linkage;
      // Dynamic shared memory is declared extern, but the launch defines it.
      if (linkage != Linkage::external || variable.space == Space::shared) {
        defined_.insert(variable.name);
      } else {
        first_use_.emplace(variable.name, 0);
      }
      Lexer values(variable.initializer, variable.line);
      while (!first_use_.empty() && values.peek().kind != TokenKind::end) note_use(values.next());
    }
    if (read && lexer_.accept(';')) return;
    outline_.skipped.push_back(first);
    if (lexer_.peek().line == first.line) skip_statement(first);
  }

  void routine(Linkage linkage) {
    const Token first = lexer_.next();
    Routine routine{.line = first.line, .is_kernel = first.text == ".entry", .linkage = linkage};
    if (lexer_.accept(".attribute")) skip_parentheses();
    if (lexer_.accept('(')) routine.parameters_known = parameter_list(routine.results);
    if (lexer_.peek().kind == TokenKind::word) routine.name = lexer_.next().text;
    if (lexer_.accept('(')) routine.parameters_known &= parameter_list(routine.parameters);
    // Before 1.4, parameters were declared in the body.
    if (outline_.version && outline_.version->value < Version{1, 4}) {
      routine.parameters_known = false;
    }
    tuning_directives(routine);

    const auto what = format("{} {}", routine.is_kernel ? "kernel" : "function", routine.name);
    if (at_end() && linkage != Linkage::external) cut_short(first.line, what);
    if (lexer_.peek().is('{')) {
      body(routine, what);
    } else {
      lexer_.accept(';');
      first_use_.emplace(routine.name, 0);
    }
    if (routine.name.empty()) {
      outline_.skipped.push_back(first);
    } else {
      outline_.routines.push_back(std::move(routine));
    }
  }

  void skip_parentheses() {
    for (int depth = 0; !at_end();) {
      const Token token = lexer_.next();
      if (token.is('(')) ++depth;
      if (token.is(')')) --depth;
      if (depth == 0) return;
    }
  }

  /// Reads through the closing parenthesis; false if something on the way could not be read.
  bool parameter_list(std::vector<Variable>& parameters) {
    if (lexer_.accept(')')) return true;
    while (parse_declaration(lexer_, parameters, true)) {
      if (lexer_.accept(')')) return true;
      if (!lexer_.accept(',')) break;
    }
    while (!at_end() && !lexer_.peek().is('{') && !lexer_.accept(')')) lexer_.next();
    return false;
  }

  void tuning_directives(Routine& routine) {
    while (!at_end() && !lexer_.peek().is('{') && !lexer_.peek().is(';')) {
      // A prototype may end without a semicolon.
      const auto text = lexer_.peek().text;
      if (parse_linkage(text) || parse_space(text) || text == ".entry" || text == ".func") return;
      lexer_.next();
      if (text == ".reqntid") routine.required_block = block_shape();
      if (text == ".reqnctapercluster") routine.required_cluster = block_shape();
      if (text == ".maxntid") routine.max_block = block_shape();
      while (text == ".pragma" && !at_end() && !lexer_.accept(';')) lexer_.next();
    }
  }

  std::array<unsigned, 3> block_shape() {
    std::array<unsigned, 3> shape{1, 1, 1};
    for (unsigned& extent : shape) {
      extent = static_cast<unsigned>(std::min<std::uint64_t>(
          lexer_.accept_integer().value_or(1), std::numeric_limits<unsigned short>::max()));
      if (!lexer_.accept(',')) break;
    }
    return shape;
  }

  /// Flattened, since this loop sees nearly every token, and compares each with literals.
  [[gnu::flatten]] void body(Routine& routine, std::string_view what) {
    defined_.insert(routine.name);
    routine.body_line = lexer_.peek().line;
    PointerTracker pointers(routine.parameters);
    routine.body = skip_braces(routine.line, what, [&](const Token& token) {
      if (routine.is_kernel) pointers.see(token);
      note_use(token);
    });
  }

  void note_use(const Token& token) {
    if (token.kind != TokenKind::word || token.text.front() == '%' || first_use_.empty()) return;
    const auto found = first_use_.find(token.text);
    if (found != first_use_.end() && found->second == 0) found->second = token.line;
  }

  void collect_undefined() {
    for (const auto& [name, line] : first_use_) {
      if (line != 0 && !is_driver_function(name) && !defined_.contains(name)) {
        outline_.undefined.push_back({name, line});
      }
    }
    std::ranges::sort(outline_.undefined, {},
                      [](const UndefinedSymbol& s) { return std::pair(s.line, s.name); });
  }

  Lexer lexer_;
  const std::string& file_;
  Outline outline_;
  std::unordered_set<std::string_view> defined_;
  /// The line of each undefined name's first use; 0 if it is unused.
  std::unordered_map<std::string_view, std::size_t> first_use_;
};

Parameter describe(const Variable& variable) {
  Parameter parameter{.name = std::string(variable.name),
                      .type = std::string(variable.type.name),
                      .size = variable.size(),
                      .alignment = variable.alignment};
  if (variable.vector_width > 1) {
    parameter.type = format("v{}.{}", variable.vector_width, variable.type.name);
  }
  if (variable.elements) parameter.type += format("[{}]", *variable.elements);
  if (variable.elements || variable.vector_width > 1) return parameter;

  const Type::Kind kind = variable.type.kind;
  // Compilers write .u32 for int too, but only ever .s32 for what is signed.
  if (kind == Type::Kind::unsigned_integer) parameter.kind = ParameterKind::integer;
  if (kind == Type::Kind::signed_integer) parameter.kind = ParameterKind::signed_integer;
  if (kind == Type::Kind::floating && parameter.size >= 4) parameter.kind = ParameterKind::floating;
  if (variable.pointer && parameter.size == 8) parameter.kind = ParameterKind::pointer;
  return parameter;
}

Signature describe(const Routine& kernel) {
  std::vector<Parameter> parameters;
  parameters.reserve(kernel.parameters.size());
  for (const auto& variable : kernel.parameters) parameters.push_back(describe(variable));
  Signature signature = kernel.parameters_known
                            ? make_signature(std::string(kernel.name), std::move(parameters))
                            : unknown_signature(std::string(kernel.name));
  signature.required_block = kernel.required_block;
  if (const auto& block = kernel.max_block) {
    signature.max_threads = std::size_t{(*block)[0]} * (*block)[1] * (*block)[2];
  }
  return signature;
}

}  // namespace

Outline parse_outline(std::string_view text, const std::string& file) {
  return OutlineParser(text, file).parse();
}

std::vector<Signature> signatures(const Outline& outline) {
  std::vector<Signature> found;
  for (const auto& routine : outline.routines) {
    if (routine.is_kernel && routine.body) found.push_back(describe(routine));
  }
  return found;
}

}  // namespace ptxrt::ptx
