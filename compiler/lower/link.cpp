#include "compiler/lower/link.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

namespace lutra::compiler {
namespace {

constexpr const char* kLibraryAttribute = "lutra.library";

std::unique_ptr<llvm::Module> parse(const Job& job, llvm::LLVMContext& context, llvm::StringRef bitcode) {
  auto module = llvm::parseBitcodeFile({bitcode, "bitcode"}, context);
  if (!module)
    job.fail("the compiler's files are damaged or of another version; install Lutra and clang-19 again");
  (*module)->setIsNewDbgInfoFormat(true);
  // An `inline` function of C has its body here and perhaps nowhere else.
  for (llvm::GlobalObject& global : (*module)->global_objects()) {
    if (global.hasAvailableExternallyLinkage()) global.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  }
  const auto is_cpp = [](const llvm::DICompileUnit* unit) {
    return llvm::dwarf::isCPlusPlus(static_cast<llvm::dwarf::SourceLanguage>(unit->getSourceLanguage()));
  };
  if (llvm::Function* test = (*module)->getFunction("isdigit");
      test != nullptr && test->isDeclaration() && llvm::any_of((*module)->debug_compile_units(), is_cpp))
    test->setName("__lutra_is_digit");
  return std::move(*module);
}

const llvm::GlobalValue* definition_in(const llvm::Module& program, const llvm::GlobalValue& global) {
  const llvm::GlobalValue* found = program.getNamedValue(global.getName());
  return found != nullptr && !found->isDeclaration() && !found->hasLocalLinkage() ? found : nullptr;
}

void add_module(const Job& job, llvm::Module& program, std::unique_ptr<llvm::Module> module) {
  for (const llvm::GlobalValue& global : module->global_values()) {
    const llvm::GlobalValue* other = definition_in(program, global);
    if (other == nullptr || !other->hasExternalLinkage() || !global.hasExternalLinkage() ||
        global.isDeclaration())
      continue;
    const Position first = position_of(job, *other);
    job.fail(position_of(job, global), fmt::format("'{}' is defined a second time; the first is at {}:{}",
                                                   source_name_of(global), first.file, first.line));
  }
  if (llvm::Linker::linkModules(program, std::move(module)))
    job.fail("the files cannot be linked with each other");
}

}  // namespace

std::unique_ptr<llvm::Module> link_program(const Job& job, llvm::LLVMContext& context,
                                           const std::vector<std::string>& bitcodes) {
  // LLVM's own handler would print about its IR, and exit.
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  std::unique_ptr<llvm::Module> program = parse(job, context, bitcodes[0]);
  for (size_t k = 1; k < bitcodes.size(); ++k) add_module(job, *program, parse(job, context, bitcodes[k]));

  const auto file = llvm::MemoryBuffer::getFile((job.resources / "library.bc").string());
  std::unique_ptr<llvm::Module> library = parse(job, context, file ? (*file)->getBuffer() : "");
  for (llvm::GlobalObject& global : library->global_objects()) {
    if (global.isDeclaration()) continue;
    if (auto* function = llvm::dyn_cast<llvm::Function>(&global)) function->addFnAttr(kLibraryAttribute);
    // The program may have its own.
    if (definition_in(*program, global) != nullptr) global.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  add_module(job, *program, std::move(library));
  return program;
}

bool is_library_function(const Job& job, const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  return function.hasFnAttribute(kLibraryAttribute) ||
         (source != nullptr && job.is_library(source->getFilename()));
}

std::string source_name_of(const llvm::GlobalValue& global) {
  const auto* function = llvm::dyn_cast<llvm::Function>(&global);
  if (function != nullptr && function->getSubprogram() != nullptr &&
      !function->getSubprogram()->getName().empty()) {
    return function->getSubprogram()->getName().str();
  }
  const std::string name = llvm::demangle(global.getName());
  return name.substr(0, name.starts_with('(') ? std::string::npos : name.find('('));
}

Position position_of(const Job& job, const llvm::GlobalValue& global) {
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&global);
      function != nullptr && function->getSubprogram() != nullptr) {
    return {function->getSubprogram()->getFilename().str(), function->getSubprogram()->getLine()};
  }
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global)) variable->getDebugInfo(sources);
  if (sources.empty()) return {job.sources[0]};
  return {sources[0]->getVariable()->getFilename().str(), sources[0]->getVariable()->getLine()};
}

}  // namespace lutra::compiler
