/* libclang, opened at run time. Where the build found none, LIBCLANG_LIBRARY is not defined and
 * the files that use it are empty. */
#ifndef CLOBJ_SOURCE_LIBCLANG_H
#define CLOBJ_SOURCE_LIBCLANG_H

#include <clobj/source.h>

#include <libclang_paths.h>

#define LIBCLANG_ADVICE "install libclang 14 or newer (on Debian: libclang-dev)"

#ifdef LIBCLANG_LIBRARY
#include <clang-c/Index.h>

/* clang-format off */
#define LIBCLANG_FUNCTIONS(X) \
  X(createIndex) X(toggleCrashRecovery) X(parseTranslationUnit2) X(disposeTranslationUnit) \
  X(getCString) X(disposeString) \
  X(getNumDiagnostics) X(getDiagnostic) X(disposeDiagnostic) X(getDiagnosticSeverity) \
  X(getDiagnosticLocation) X(getDiagnosticSpelling) X(getDiagnosticCategoryText) \
  X(getPresumedLocation) X(getTranslationUnitCursor) X(visitChildren) X(getCursorSpelling) \
  X(getCursorLocation) X(getCursorType) X(getCanonicalCursor) X(isCursorDefinition) \
  X(isInvalidDeclaration) X(equalCursors) X(Cursor_getNumArguments) X(Cursor_getArgument) \
  X(Cursor_getOffsetOfField) X(getCursorPrintingPolicy) X(PrintingPolicy_setProperty) \
  X(PrintingPolicy_dispose) X(getCursorPrettyPrinted) X(Location_isInSystemHeader) \
  X(getCursorDefinition) X(getCursorReferenced) \
  X(getFunctionTypeCallingConv) X(getArgType) X(getCanonicalType) X(getPointeeType) \
  X(getTypeSpelling) X(getTypeDeclaration) X(getTypedefDeclUnderlyingType) X(getAddressSpace) \
  X(getElementType) X(getArrayElementType) X(getNumElements) X(getEnumDeclIntegerType) \
  X(isConstQualifiedType) X(isVolatileQualifiedType) X(isRestrictQualifiedType) \
  X(Type_getSizeOf) X(Type_getAlignOf) X(Type_getValueType) X(Type_visitFields) \
  X(isExpression) X(isStatement) X(getNullCursor) X(Cursor_isNull) X(getCursorExtent) \
  X(getRangeStart) X(getRangeEnd) X(equalRanges) X(getFileLocation) X(equalTypes) \
  X(Cursor_Evaluate) X(EvalResult_getKind) X(EvalResult_getAsLongLong) X(EvalResult_dispose) \
  X(Type_getOffsetOf) X(getCursorSemanticParent) X(getCursorResultType) \
  X(Cursor_getVarDeclInitializer) X(Cursor_hasVarDeclGlobalStorage) \
  X(Cursor_getTranslationUnit) X(getFileContents)
/* clang-format on */

/* `libclang.getArgType` is clang_getArgType, once clobj_libclang_parse has succeeded. */
extern struct clobj_libclang {
#define LIBCLANG_MEMBER(name) __typeof__(clang_##name) *(name);
  LIBCLANG_FUNCTIONS(LIBCLANG_MEMBER)
} clobj_libclang;
#define libclang clobj_libclang

#define LIBCLANG_MACRO_FILE "/<the device's macros>"

/* Parses with the arguments of a clang command, loading the library first if need be. `macros`,
 * unless NULL, is the text of a file LIBCLANG_MACRO_FILE, which the arguments may include. */
clobj_status clobj_libclang_parse(const clobj_unit *unit, const char *macros,
                                  const char *const *arguments, int count, CXTranslationUnit *tree,
                                  clobj_error *error);

/* The folder of opencl-c-base.h. */
const char *clobj_libclang_include(void);

/* Disposes of `string`, and returns a copy as clobj_copy_text does. */
char *clobj_libclang_text(CXString string, clobj_error *error);

#endif
#endif
