# Makes one source file of all code blocks of one language in the manual. docs/building.md has the
# rules. #line directives lead a compiler's messages back to the pages.
#
#   awk -v language=cpp|cuda -f extract.awk PAGE...

function fail(where, problem) {
  print where ": error: " problem > "/dev/stderr"
  failed = 1
}

function line_directive(number) { return "#line " number " \"" FILENAME "\"\n" }

function open_block() {
  match($0, /```+|~~~+/)
  fence = substr($0, RSTART, RLENGTH)
  tag = substr($0, RSTART + RLENGTH)
  gsub(/[ \t\r]/, "", tag)
  if (tag !~ /^(cpp|cuda|python|sh|cmake|json|yaml|ptx|text|)$/)
    fail(FILENAME ":" FNR, "'" tag "' is not one of cpp, cuda, python, sh, cmake, json, yaml, ptx and text")
  start = FNR
  opened_at = FILENAME ":" FNR
  body = ""
}

function close_block() {
  if (tag == "" && body ~ /ptxrt::|#include|__global__/)
    fail(opened_at, "this looks like code: mark it as cpp or cuda, or else as text")
  if (tag == language) {
    body = line_directive(start + 1) body
    if (language == "cpp" && body !~ /int main\(/)
      body = line_directive(start - 1) "[[maybe_unused]] static void run(" given ") {\n" body "}\n"
    blocks = blocks "namespace block_" ++count " {\n" body "}\n"
  }
  fence = given = ""
}

function require_closed() {
  if (fence != "") fail(opened_at, "this block is never closed")
  fence = ""
}

FNR == 1 { require_closed() }

fence == "" && /^[ \t>]*(```+|~~~+)[^`]*$/ { open_block(); next }

fence == "" {
  given = $0
  if (!sub(/^ *<!-- given:/, "", given) || !sub(/-->[ \r]*$/, "", given)) given = ""
  next
}

$0 ~ "^[ \t>]*" fence "[ \r]*$" { close_block(); next }

# A header cannot be included inside a function or a namespace.
tag == language && /^ *#include/ {
  includes = includes line_directive(FNR) $0 "\n"
  $0 = ""
}

{ body = body $0 "\n" }

END {
  require_closed()
  if (failed) exit 1
  printf "%s%s", includes, blocks
}
