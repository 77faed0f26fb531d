#include "support/upgrade.h"

#include "support/memory.h"
#include "support/upgrade_rewrite.h"

#include <ctype.h>

// Where a bare word is an op's name. Elsewhere `and`, `constant` and the like are keywords still.
typedef enum { AFTER_RESULTS, BEFORE_OPERANDS, ANYWHERE } Place;

// Each name moves under `prefix`; "old=new" changes its spelling as well.
static const struct {
  Place place;
  const char *prefix, *names;
} renames[] = {
    {AFTER_RESULTS, "arith.",
     "constant select cmpf cmpi addf addi subf subi mulf muli divf remf negf and=andi or=ori "
     "xor=xori divi_signed=divsi divi_unsigned=divui remi_signed=remsi remi_unsigned=remui "
     "ceildivi_signed=ceildivsi floordivi_signed=floordivsi shift_left=shli "
     "shift_right_signed=shrsi shift_right_unsigned=shrui maxsi maxui minsi minui maxf=maximumf "
     "minf=minimumf bitcast index_cast sitofp uitofp fptosi fptoui fpext=extf fptrunc=truncf "
     "sexti=extsi zexti=extui trunci"},
    {AFTER_RESULTS, "math.",
     "absf ceilf=ceil floorf=floor copysign fmaf=fma powf sqrt rsqrt exp exp2 log log2 log10 log1p "
     "sin cos tanh atan atan2"},
    {AFTER_RESULTS, "memref.",
     "alloc alloca load dim rank view subview atomic_rmw generic_atomic_rmw memref_cast=cast "
     "memref_reshape=reshape memref_reinterpret_cast=reinterpret_cast "
     "get_global_memref=get_global"},
    {AFTER_RESULTS, "tensor.", "extract_element=extract tensor_cast=cast"},
    {AFTER_RESULTS, "vector.", "splat"},
    {BEFORE_OPERANDS, "memref.", "store dealloc atomic_yield global_memref=global"},
    {BEFORE_OPERANDS, "cf.", "br cond_br assert"},
    {BEFORE_OPERANDS, "func.", "func"},
    {ANYWHERE, "",
     "builtin.func=func.func std.call=func.call std.return=func.return loop.for=scf.for "
     "loop.if=scf.if loop.parallel=scf.parallel loop.yield=scf.yield loop.terminator=scf.yield "
     "affine.terminator=affine.yield arith.maxf=arith.maximumf arith.minf=arith.minimumf "
     "arith.addui_carry=arith.addui_extended math.abs=math.absf"},
    {ANYWHERE, "@printMemref",
     "@print_memref_i8=I8 @print_memref_i32=I32 @print_memref_i64=I64 @print_memref_f32=F32 "
     "@print_memref_f64=F64 @print_memref_0d_f32=0dF32 @print_memref_1d_f32=1dF32 "
     "@print_memref_2d_f32=2dF32 @print_memref_3d_f32=3dF32 @print_memref_4d_f32=4dF32 "
     "@print_memref_vector_4x4xf32=Vector4x4xf32 @print_memref_shape_i8=ShapeI8 "
     "@print_memref_shape_i32=ShapeI32 @print_memref_shape_i64=ShapeI64 "
     "@print_memref_shape_f32=ShapeF32 @print_memref_shape_f64=ShapeF64"},
    {ANYWHERE, "@",
     "@print_i64=printI64 @print_f32=printF32 @print_f64=printF64 @print_open=printOpen "
     "@print_close=printClose @print_comma=printComma @print_newline=printNewline "
     "@print_flops=printFlops @printCString=printString @nano_time=nanoTime"},
};

static const struct {
  const char *old, *new;
} prefixes[] = {
    {"spv.GLSL.", "spirv.GL."}, {"spv.", "spirv."}, {"#spv.", "#spirv."}, {"!spv.", "!spirv."}};

// These run in order over the renamed text, so each sees what the earlier ones made.
static const KilnRewrite rewrites[] = {
    // SPIR-V attributes were dictionaries.
    {"#spirv.target_env < V_1_0 , [ $E ] , [ $C ]",
     "#spirv.target_env<#spirv.vce<v1.0, [$C], [$E]>"},
    {"{ $L }", "#spirv.resource_limits<$L>", "#spirv.target_env<"},
    {"spirv.entry_point_abi = { $A }", "spirv.entry_point_abi = #spirv.entry_point_abi<$A>"},
    {"local_size", "workgroup_size", "#spirv.entry_point_abi<"},
    {"dense < [ #x ] > : $t", "[$x, 1, 1]", "#spirv.<"},
    {"dense < #x > : $t", "[$x, $x, $x]", "#spirv.<"},
    {"dense < $v > : $t", "$v", "#spirv.<"},
    {"#n : i32", "$n", "#spirv.resource_limits<"},

    // GPU ops.
    {"attributes $a kernel", "kernel attributes $a"},
    {"\"gpu.block_id\"|\"gpu.thread_id\"|\"gpu.block_dim\"|\"gpu.grid_dim\" ( ) "
     "{ dimension = \"d\" } : ( ) -> $t",
     "`unquoted $_` `unquoted $d`"},
    {"kernel = \"k\" , kernel_module = @m", "kernel = $m::@`unquoted $k`"},
    {"kernel_module = @m , kernel = \"k\"", "kernel = $m::@`unquoted $k`"},
    {"\"gpu.launch_func\" ( %a , %b , %c , %x , %y , %z $V ) { kernel = @k } "
     ": ( index , index , index , index , index , index $T ) -> ( )",
     "gpu.launch_func $k blocks in ($a, $b, $c) threads in ($x, $y, $z)`arguments $V $T`"},
    {"\"gpu.all_reduce\" ( %v ) ( { } ) { op = \"k\" }",
     "gpu.all_reduce `unquoted $k` $v uniform {}"},
    {"gpu.all_reduce min|max %v { } : ( $t )", "gpu.all_reduce $_`ordering $t` $v {} : ($t)"},
    {"gpu.all_reduce min|max %v uniform { } : ( $t )",
     "gpu.all_reduce $_`ordering $t` $v uniform {} : ($t)"},
    {"gpu.subgroup_reduce min|max %v : ( $t )", "gpu.subgroup_reduce $_`ordering $t` $v : ($t)"},
    {"gpu.subgroup_reduce min|max %v uniform : ( $t )",
     "gpu.subgroup_reduce $_`ordering $t` $v uniform : ($t)"},
    {"gpu.shuffle %v , %o , %w xor|up|down|idx", "gpu.shuffle $_ $v, $o, $w"},
    {"gpu.printf \"f\" %v", "gpu.printf $f, $v"},

    // A function without a body could be public.
    {"func.func @f $p !{|->|attributes", "func.func private $f$p"},
    {"func.func @f $p -> $r !{|attributes", "func.func private $f$p -> $r"},
    {"func.func @f $p attributes $a !{", "func.func private $f$p attributes $a"},
    {"func.func @f $p -> $r attributes $a !{", "func.func private $f$p -> $r attributes $a"},

    // What was the standard dialect.
    {"arith.constant @f", "func.constant $f"},
    {"arith.cmpi|arith.cmpf|memref.atomic_rmw \"k\"", "$_ `unquoted $k`"},
    {"%r = memref.dim %m , #i",
     "%dim`unique $r` = arith.constant $i : index $r = memref.dim $m, %dim`unique $r`"},
    {"memref.dim %t , %i : tensor", "tensor.dim $t, $i : tensor"},
    {"offset : $o , strides : $s", "strided<$s, offset: $o>", "memref<"},
    {"linalg.fill ( %m , %v ) : memref $s , $t", "linalg.fill ins($v : $t) outs($m : memref$s)"},
    {"linalg.fill ( %v , %m ) : $t , $s", "linalg.fill ins($v : $t) outs($m : $s)"},
    {"linalg.copy ( %a , %b ) : $s , $t", "memref.copy $a, $b : $s to $t"},

    // Vector ops.
    {"vector.splat %x : tensor", "tensor.splat $x : tensor"},
    {"vector.splat %x : vector < $S >", "vector.broadcast $x : `element $S` to vector<$S>"},
    {"%r = vector.extractelement %v [ %i : i8|i16|i32|i64 ]",
     "%from`unique $r` = arith.index_cast $i : $_ to index "
     "$r = vector.extractelement $v[%from`unique $r`]"},
    {"%r = vector.insertelement %x , %v [ %i : i8|i16|i32|i64 ]",
     "%into`unique $r` = arith.index_cast $i : $_ to index "
     "$r = vector.insertelement $x, $v[%into`unique $r`]"},
    {"vector.extractelement %v [ %i : index ]", "vector.extractelement $v[$i]"},
    {"vector.insertelement %x , %v [ %i : index ]", "vector.insertelement $x, $v[$i]"},
    {"vector.insertelement %x , %v $i : vector < $S >",
     "vector.insert $x, $v$i : `element $S` into vector<$S>"},
    {"vector.extract|vector.extractelement %v [ $I ] : vector < $S > !from",
     "vector.extract $v[$I] : `indexed $S $I` from vector<$S>"},
    {"#i : i32|i64", "$i", "%["},
    {"vector.reduction \"k\"", "vector.reduction <`unquoted $k`>"},
    {"vector.interleave %a , %b : vector < $S > !->",
     "vector.interleave $a, $b : vector<$S> -> vector<`doubled $S`>"},
};

// The short name is still good directly inside a function, so it alone does not make a file old.
static const KilnRewrite qualify_calls = {"call|call_indirect $f (", "func.$_ $f("};

static bool starts_with(const KilnToken *token, const char *prefix) {
  return token->length >= strlen(prefix) && strncmp(token->text, prefix, strlen(prefix)) == 0;
}

// The start of `name` gives way to `prefix` and `spelling`.
typedef struct {
  size_t replaced;
  const char *prefix, *spelling;
} Rename;

static Rename find_rename(KilnToken name, bool after_results, bool before_operands) {
  for (size_t i = 0; i < KILN_COUNT(prefixes); i++)
    if (starts_with(&name, prefixes[i].old))
      return (Rename){strlen(prefixes[i].old), prefixes[i].new, ""};
  size_t dialect = starts_with(&name, "std.") ? strlen("std.") : 0;
  KilnToken bare = {.text = name.text + dialect, .length = name.length - dialect};
  bool is_in_place[] = {[AFTER_RESULTS] = dialect || after_results,
                        [BEFORE_OPERANDS] = dialect || before_operands,
                        [ANYWHERE] = *name.text == '@' || memchr(name.text, '.', name.length)};
  for (size_t i = 0; i < KILN_COUNT(renames); i++) {
    const char *entry = is_in_place[renames[i].place] ? renames[i].names : nullptr;
    for (; entry; entry = strchr(entry, ' ')) {
      entry += *entry == ' ';
      size_t length = strcspn(entry, "= ");
      if (kiln_token_is(renames[i].place == ANYWHERE ? &name : &bare, entry, length))
        return (Rename){name.length, renames[i].prefix,
                        entry[length] == '=' ? entry + length + 1 : entry};
    }
  }
  return (Rename){};
}

// Prints the tokens with today's names. If none changes, prints nothing and returns false.
static bool rename_tokens(const KilnToken *tokens, FILE *out) {
  const char *copied = tokens->gap;
  for (const KilnToken *token = tokens; token->length; token++) {
    KilnToken name = *token;
    const KilnToken *next = token + 1;
    if (*name.text == '"' && name.length > 2 && *next->text == '(') // An op in generic form.
      name = (KilnToken){.text = name.text + 1, .length = name.length - 2};
    else if (!isalpha((unsigned char)*name.text) && !strchr("@#!", *name.text))
      continue;
    bool after_results = token - tokens >= 2 && *token[-1].text == '=' && *token[-2].text == '%';
    bool before_operands = strchr("%^@\"", *next->text) || starts_with(next, "private") ||
                           starts_with(next, "public") || starts_with(next, "nested");
    Rename rename = find_rename(name, after_results, before_operands);
    if (!rename.replaced)
      continue;
    fwrite(copied, 1, (size_t)(name.text - copied), out);
    fprintf(out, "%s%.*s", rename.prefix, (int)strcspn(rename.spelling, " "), rename.spelling);
    copied = name.text + rename.replaced;
  }
  return copied != tokens->gap && fputs(copied, out) >= 0;
}

typedef struct {
  char *text;
  KilnToken *tokens; // Null once memory has run out.
  bool changed;
} Source;

// Applies a rewrite, or the renames for null.
static void apply(Source *source, const KilnRewrite *rewrite) {
  char *text = nullptr;
  size_t size;
  FILE *out = source->tokens ? open_memstream(&text, &size) : nullptr;
  bool changed = out && (rewrite ? kiln_rewrite_tokens(rewrite, source->tokens, out)
                                 : rename_tokens(source->tokens, out));
  bool failed = !out || ferror(out);
  failed |= out && fclose(out) != 0;
  if (!changed && !failed) {
    free(text);
    return;
  }
  free(source->text);
  free(source->tokens);
  *source = (Source){text, failed ? nullptr : kiln_tokenize(text), true};
}

char *kiln_upgrade_syntax(const char *text, size_t size) {
  if (memchr(text, '\0', size)) // Bytecode, or not MLIR at all.
    return nullptr;
  Source source = {strndup(text, size)};
  source.tokens = source.text ? kiln_tokenize(source.text) : nullptr;
  apply(&source, nullptr);
  for (size_t i = 0; i < KILN_COUNT(rewrites); i++)
    apply(&source, &rewrites[i]);
  if (source.changed)
    apply(&source, &qualify_calls);
  bool is_upgraded = source.changed && source.tokens;
  free(source.tokens);
  if (is_upgraded)
    return source.text;
  free(source.text);
  return nullptr;
}
