#pragma once

#include <boost/preprocessor/control/iif.hpp>
#include <boost/preprocessor/punctuation/is_begin_parens.hpp>
#include <boost/preprocessor/punctuation/remove_parens.hpp>
#include <boost/preprocessor/seq/for_each_i.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

/// Declares a module for `add_cuda_module(name DSL this_file.cpp)`, with up to 64 clauses:
///
///     CUDA_MODULE(bias,
///         source(R"(extern "C" __global__ void add_bias(float* values) { values[threadIdx.x] += BIAS; })"),
///         definitions("BIAS=3.0f"),
///         exports(add_bias as add))
///
/// Use it at namespace scope. It adds nothing to the program: the generator reads the declarations it expands to.
#define CUDA_MODULE(name, ...) CUBIND_DSL_MODULE(cubind_module_##name, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

// Each clause becomes (kind, how often it may appear, its strings...).
#define CUBIND_CLAUSE_source(...) (source, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_source_file(...) (source_file, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_source_files(...) (source_files, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_relocatable(...) (relocatable, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_header(...) (header, 64, __VA_ARGS__)
#define CUBIND_CLAUSE_host_headers(...) (host_headers, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_exports(...) (exports, 1, #__VA_ARGS__)
#define CUBIND_CLAUSE_constants(...) (constants, 1, #__VA_ARGS__)
#define CUBIND_CLAUSE_include_directories(...) (include_directories, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_definitions(...) (definitions, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_architectures(...) (architectures, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_nvcc_args(...) (nvcc_args, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_nvrtc_args(...) (nvrtc_args, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_forms(...) (forms, 1, #__VA_ARGS__)
#define CUBIND_CLAUSE_jit(...) (jit, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_checked(...) (checked, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_host_code(...) (host_code, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_python(...) (python, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_torch(...) (torch, 1, __VA_ARGS__)
#define CUBIND_CLAUSE_in_namespace(...) (in_namespace, 1, #__VA_ARGS__)
// What a trailing comma leaves.
#define CUBIND_CLAUSE_ (nothing, 64, )

// The generator may lack headers that earlier code needs. The first declaration is there for its parser to skip while
// it recovers from that.
#define CUBIND_DSL_MODULE(type, clauses)                                                                             \
    static_assert(true);                                                                                             \
    struct type {                                                                                                    \
        static constexpr const char* kinds[] = {BOOST_PP_SEQ_FOR_EACH_I(CUBIND_DSL_EACH, CUBIND_DSL_KIND, clauses)}; \
        BOOST_PP_SEQ_FOR_EACH_I(CUBIND_DSL_EACH, CUBIND_DSL_DECLARE, clauses)                                        \
    };

#define CUBIND_DSL_EACH(r, action, index, clause) CUBIND_DSL_CLAUSE(action, index, clause)
#define CUBIND_DSL_CLAUSE(action, index, clause) \
    CUBIND_DSL_APPLY(action, index, CUBIND_DSL_PARTS(CUBIND_CLAUSE_##clause, clause))
#define CUBIND_DSL_PARTS(expanded, clause) \
    BOOST_PP_REMOVE_PARENS(BOOST_PP_IIF(BOOST_PP_IS_BEGIN_PARENS(expanded), expanded, (unknown, 0, #clause)))
#define CUBIND_DSL_APPLY(action, ...) action(__VA_ARGS__)

#define CUBIND_DSL_KIND(index, kind, ...) #kind,
#define CUBIND_DSL_DECLARE(index, kind, most, ...)                         \
    static constexpr const char* clause_##index[] = {#kind, __VA_ARGS__};  \
    static_assert(::cubind::detail::count_clauses(kinds, #kind) <= (most), \
                  CUBIND_DSL_COMPLAINT_##most(kind, __VA_ARGS__));

#define CUBIND_DSL_COMPLAINT_0(kind, written) "CUDA_MODULE has an unknown clause: " written
#define CUBIND_DSL_COMPLAINT_1(kind, ...) "CUDA_MODULE repeats the clause " #kind
#define CUBIND_DSL_COMPLAINT_64(kind, ...) "CUDA_MODULE takes at most 64 clauses"

namespace cubind::detail {

constexpr bool same_text(const char* left, const char* right) {
    return *left == *right && (*left == '\0' || same_text(left + 1, right + 1));
}

template <class Kinds>
constexpr int count_clauses(const Kinds& kinds, const char* wanted) {
    int count = 0;
    for (const char* kind : kinds) {
        count += same_text(kind, wanted) ? 1 : 0;
    }
    return count;
}

} // namespace cubind::detail
