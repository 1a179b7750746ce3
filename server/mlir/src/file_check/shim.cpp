// LLVM's FileCheck library has no C API.

#include "mlir-c/Support.h"
#include "llvm/FileCheck/FileCheck.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <unistd.h>

using namespace llvm;

namespace {

// These mirror the types of the same names in mod.rs.
struct Strings {
  const MlirStringRef *items;
  size_t count;
};

struct Request {
  MlirStringRef checks, checksName, input;
  Strings prefixes, commentPrefixes, implicitNot, defines;
  bool allowEmpty, allowUnusedPrefixes, matchFullLines, ignoreCase, strictWhitespace, enableVarScope, allowDagOverlap;
};

enum class Event : uint32_t { Matched, NotFound, WrongLine, Excluded, Invalid, Nearest, Other };

struct Place {
  uint32_t line, column;
};

using Callback = void (*)(void *state, Event event, Place pattern, Place start, Place end, MlirStringRef note);

StringRef text(MlirStringRef string) { return {string.data, string.length}; }

std::vector<StringRef> list(Strings strings) {
  std::vector<StringRef> all;
  for (MlirStringRef item : ArrayRef(strings.items, strings.count))
    all.push_back(text(item));
  return all;
}

Event eventOf(FileCheckDiag::MatchType type) {
  switch (type) {
  case FileCheckDiag::MatchFoundAndExpected:
    return Event::Matched;
  case FileCheckDiag::MatchNoneButExpected:
    return Event::NotFound;
  case FileCheckDiag::MatchFoundButWrongLine:
    return Event::WrongLine;
  case FileCheckDiag::MatchFoundButExcluded:
    return Event::Excluded;
  case FileCheckDiag::MatchFoundErrorNote:
  case FileCheckDiag::MatchNoneForInvalidPattern:
    return Event::Invalid;
  case FileCheckDiag::MatchFuzzy:
    return Event::Nearest;
  default:
    return Event::Other;
  }
}

bool check(const Request &asked, Callback callback, void *state) {
  FileCheckRequest request;
  request.CheckPrefixes = list(asked.prefixes);
  request.CommentPrefixes = list(asked.commentPrefixes);
  request.ImplicitCheckNot = list(asked.implicitNot);
  request.GlobalDefines = list(asked.defines);
  request.AllowEmptyInput = asked.allowEmpty;
  request.AllowUnusedPrefixes = asked.allowUnusedPrefixes;
  request.MatchFullLines = asked.matchFullLines;
  request.IgnoreCase = asked.ignoreCase;
  request.NoCanonicalizeWhiteSpace = asked.strictWhitespace;
  request.EnableVarScope = asked.enableVarScope;
  request.AllowDeprecatedDagOverlap = asked.allowDagOverlap;
  // Good matches are reported only with this.
  request.Verbose = true;

  FileCheck checker(request);
  SmallString<0> checksStore, inputStore;
  SourceMgr sources;
  auto add = [&](MlirStringRef given, StringRef name, SmallString<0> &store) {
    StringRef folded = checker.CanonicalizeFile(*MemoryBuffer::getMemBufferCopy(text(given)), store);
    sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(folded, name), SMLoc());
    return folded;
  };
  if (!checker.ValidateCheckPrefixes() ||
      checker.readCheckFile(sources, add(asked.checks, text(asked.checksName), checksStore)))
    return false;
  if (asked.input.length == 0 && !asked.allowEmpty) {
    errs() << "error: the output to check is empty\n";
    return false;
  }
  std::vector<FileCheckDiag> found;
  bool passed = checker.checkInput(sources, add(asked.input, "<stdin>", inputStore), &found);
  for (const FileCheckDiag &one : found) {
    Place pattern{0, 0};
    if (sources.FindBufferContainingLoc(one.CheckLoc) == sources.getMainFileID())
      std::tie(pattern.line, pattern.column) = sources.getLineAndColumn(one.CheckLoc);
    callback(state, eventOf(one.MatchTy), pattern, {one.InputStartLine, one.InputStartCol},
             {one.InputEndLine, one.InputEndCol}, {one.Note.data(), one.Note.size()});
  }
  return passed;
}

} // namespace

// The library prints some errors straight to standard error, so that is diverted, and handed to `log`.
extern "C" bool mlirAnalyzerFileCheck(const Request *request, Callback callback, void *state,
                                      void (*log)(MlirStringRef, void *), void *logState) {
  FILE *diverted = tmpfile();
  if (!diverted)
    return check(*request, callback, state);
  int original = dup(STDERR_FILENO);
  dup2(fileno(diverted), STDERR_FILENO);
  bool passed = check(*request, callback, state);
  dup2(original, STDERR_FILENO);
  close(original);
  rewind(diverted);
  char chunk[4096];
  while (size_t length = fread(chunk, 1, sizeof chunk, diverted))
    log({chunk, length}, logState);
  fclose(diverted);
  return passed;
}
