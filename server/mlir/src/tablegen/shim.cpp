// LLVM's TableGen parser, on files that the caller supplies, with its records as `llvm-tblgen --dump-json` shapes them.

#include "mlir/CAPI/Support.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Parser.h"
#include "llvm/TableGen/Record.h"

#include <csetjmp>

using namespace llvm;

namespace {

struct Host {
  void *self;
  // The text ends in a NUL and outlives the parse. A null pointer refuses the file.
  MlirStringRef (*read)(void *self, MlirStringRef name);
  void (*fail)(void *self, MlirStringRef file, uint32_t line, uint32_t column, MlirStringRef message);
};

// The project's files have absolute names, and MLIR's those by which they are included.
bool isOwn(StringRef file) { return file.starts_with("/"); }

class HostFiles : public vfs::InMemoryFileSystem {
public:
  explicit HostFiles(const Host &host) : host(host) {}

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    std::string name = path.str(), key = "/" + std::to_string(opened++);
    MlirStringRef text = host.read(host.self, wrap(StringRef(name)));
    if (!text.data)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    addFile(key, 0, MemoryBuffer::getMemBuffer(unwrap(text), name));
    return InMemoryFileSystem::openFileForRead(key);
  }

private:
  const Host &host;
  unsigned opened = 0;
};

struct Parse {
  const Host &host;
  std::jmp_buf stop;
};

// After some errors TableGen ends the process, so it is left at the first. That leaks the parser's own few buffers.
void onDiagnostic(const SMDiagnostic &found, void *context) {
  if (found.getKind() != SourceMgr::DK_Error)
    return;
  Parse &parse = *static_cast<Parse *>(context);
  parse.host.fail(parse.host.self, wrap(found.getFilename()), std::max(found.getLineNo(), 1),
                  std::max(found.getColumnNo(), 0), wrap(found.getMessage()));
  // The next error names the record for which an assertion of MLIR's failed.
  if (isOwn(found.getFilename()) || !found.getMessage().starts_with("assertion failed"))
    std::longjmp(parse.stop, 1);
}

bool parses(Parse &parse, SourceMgr &sources, RecordKeeper &records) {
  ErrorsPrinted = 0;
  if (setjmp(parse.stop) == 0)
    return !TableGenParseFile(sources, records) && ErrorsPrinted == 0;
  sources.takeSourceBuffersFrom(SrcMgr);
  SrcMgr = SourceMgr();
  return false;
}

class Writer {
public:
  Writer(const SourceMgr &sources, raw_ostream &stream) : sources(sources), out(stream) {}

  // The project's records, all types and attributes, and whatever these refer to.
  void write(const RecordKeeper &records) {
    for (const auto &[name, record] : records.getDefs())
      if (!places(*record).empty() || record->isSubClassOf("AttrOrTypeDef"))
        wanted.insert(record.get());
    out.object([&] {
      for (size_t index = 0; index < wanted.size(); ++index)
        write(*wanted[index]);
    });
  }

private:
  std::vector<std::string> places(const Record &record) {
    std::vector<std::string> found;
    for (SMLoc location : record.getLoc())
      if (unsigned buffer = sources.FindBufferContainingLoc(location))
        if (StringRef file = sources.getMemoryBuffer(buffer)->getBufferIdentifier(); isOwn(file))
          found.push_back((file + ":" + Twine(sources.FindLineNumber(location, buffer))).str());
    return found;
  }

  void write(const Record &record) {
    out.attributeObject(record.getName(), [&] {
      out.attribute("!name", record.getName());
      out.attribute("!anonymous", record.isAnonymous());
      out.attribute("!locs", json::Array(places(record)));
      out.attributeArray("!superclasses", [&] {
        for (const Record *superclass : record.getSuperClasses())
          out.value(superclass->getName());
      });
      for (const RecordVal &field : record.getValues()) {
        if (field.isTemplateArg() || isa<UnsetInit>(field.getValue()))
          continue;
        out.attributeBegin(field.getName());
        write(field.getValue());
        out.attributeEnd();
      }
    });
  }

  void write(const Init *value) {
    if (auto *bit = dyn_cast<BitInit>(value))
      return out.value(int(bit->getValue()));
    if (auto *integer = dyn_cast<IntInit>(value))
      return out.value(integer->getValue());
    if (auto *string = dyn_cast<StringInit>(value))
      return out.value(string->getValue());
    if (auto *list = dyn_cast<ListInit>(value))
      return out.array([&] {
        for (const Init *element : *list)
          write(element);
      });
    if (auto *reference = dyn_cast<DefInit>(value)) {
      wanted.insert(reference->getDef());
      return out.object([&] { out.attribute("def", reference->getDef()->getName()); });
    }
    if (auto *dag = dyn_cast<DagInit>(value))
      return out.object([&] { writeFields(*dag); });
    out.value(nullptr);
  }

  void writeFields(const DagInit &dag) {
    out.attributeBegin("operator");
    write(dag.getOperator());
    out.attributeEnd();
    out.attributeArray("args", [&] {
      for (unsigned index = 0; index < dag.getNumArgs(); ++index)
        out.array([&] {
          write(dag.getArg(index));
          out.value(dag.getArgName(index) ? json::Value(dag.getArgNameStr(index)) : json::Value(nullptr));
        });
    });
  }

  const SourceMgr &sources;
  json::OStream out;
  SetVector<const Record *> wanted;
};

} // namespace

// Gives the number of records that were complete when the parse ended.
extern "C" size_t mlirAnalyzerTableGen(const Host *host, MlirStringRef text, bool writesDespiteErrors,
                                       MlirStringCallback append, void *output) {
  SourceMgr sources(makeIntrusiveRefCnt<HostFiles>(*host));
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(unwrap(text), ""), SMLoc());
  Parse parse{*host, {}};
  sources.setDiagHandler(onDiagnostic, &parse);
  RecordKeeper records;
  if (parses(parse, sources, records) || writesDespiteErrors) {
    std::string json;
    raw_string_ostream stream(json);
    Writer(sources, stream).write(records);
    append(wrap(StringRef(json)), output);
  }
  return records.getDefs().size();
}
