#include "arch/x86/mem_routines.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <x86intrin.h>

#define LINE 64
#define WORD sizeof(u64)
/* Streams a power of two apart would compete for the same cache sets, so their number is odd. */
#define STREAMS 3
#define BURST (8 * (size_t)LINE)
#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512f")))
#define CLZERO __attribute__((target("clzero")))

/* Writes one piece, of a width that the function decides, at offset `at`. */
typedef void piece(u8 *to, const u8 *from, u8 byte, size_t at);

static inline u64 in_every_byte(u8 byte)
{
	return byte * UINT64_C(0x0101010101010101);
}

/* These are volatile so that the compiler neither widens them nor calls the C library instead. */
static inline void copy_byte(u8 *to, const u8 *from, u8 byte, size_t at)
{
	*(volatile u8 *)(to + at) = from[at];
}

static inline void fill_byte(u8 *to, const u8 *from, u8 byte, size_t at)
{
	*(volatile u8 *)(to + at) = byte;
}

static inline void copy_word(u8 *to, const u8 *from, u8 byte, size_t at)
{
	*(volatile unaligned_u64 *)(to + at) = *(const unaligned_u64 *)(from + at);
}

static inline void fill_word(u8 *to, const u8 *from, u8 byte, size_t at)
{
	*(volatile unaligned_u64 *)(to + at) = in_every_byte(byte);
}

/*
 * Covers at least `width` bytes: `body` writes the aligned pieces, and `edge` the ragged ends, with
 * unaligned pieces that overlap them. Both are constants, which the compiler inlines.
 */
static ALWAYS_INLINE void cover(u8 *to, const u8 *from, u8 byte, size_t size, size_t width,
				piece *edge, piece *body)
{
	size_t at = -(uintptr_t)to % width;

	if (at)
		edge(to, from, byte, 0);
	for (; at + 4 * width <= size; at += 4 * width) {
		body(to, from, byte, at);
		body(to, from, byte, at + width);
		body(to, from, byte, at + 2 * width);
		body(to, from, byte, at + 3 * width);
	}
	for (; at + width <= size; at += width)
		body(to, from, byte, at);
	if (at < size)
		edge(to, from, byte, size - width);
}

static void copy_unrolled(u8 *to, const u8 *from, u8 byte, size_t size)
{
	if (size < WORD)
		cover(to, from, byte, size, 1, copy_byte, copy_byte);
	else
		cover(to, from, byte, size, WORD, copy_word, copy_word);
}

static void fill_unrolled(u8 *to, const u8 *from, u8 byte, size_t size)
{
	if (size < WORD)
		cover(to, from, byte, size, 1, fill_byte, fill_byte);
	else
		cover(to, from, byte, size, WORD, fill_word, fill_word);
}

/* NOLINTBEGIN(readability-non-const-parameter): the assembly writes through `to`. */
static void copy_movsb(u8 *to, const u8 *from, u8 byte, size_t size)
{
	asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void fill_stosb(u8 *to, const u8 *from, u8 byte, size_t size)
{
	asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}
/* NOLINTEND(readability-non-const-parameter) */

static void copy_movsq(u8 *to, const u8 *from, u8 byte, size_t size)
{
	size_t words = size / WORD;

	asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
	if (size % WORD)
		copy_movsb(to, from, byte, size % WORD);
}

static void fill_stosq(u8 *to, const u8 *from, u8 byte, size_t size)
{
	size_t words = size / WORD;

	asm volatile("rep stosq" : "+D"(to), "+c"(words) : "a"(in_every_byte(byte)) : "memory");
	if (size % WORD)
		fill_stosb(to, from, byte, size % WORD);
}

/*
 * Defines copy_NAME and fill_NAME, which write a cache line with `store`. A whole line is loaded
 * before any of it is stored, so that a write-combining buffer fills without a pause.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute. */
#define LINE_PIECES(name, target, vector, load, store, splat)                                     \
	static inline target void copy_##name(u8 *to, const u8 *from, u8 byte, size_t at)         \
	{                                                                                         \
		vector parts[LINE / sizeof(vector)];                                              \
                                                                                                  \
		_Pragma("GCC unroll 4") for (size_t i = 0; i < ARRAY_SIZE(parts); i++) parts[i] = \
			load((const void *)(from + at + i * sizeof(vector)));                     \
		_Pragma("GCC unroll 4") for (size_t i = 0; i < ARRAY_SIZE(parts); i++)            \
		{                                                                                 \
			store((void *)(to + at + i * sizeof(vector)), parts[i]);                  \
			/* Keeps the stores in ascending order. */                                \
			asm volatile("" ::: "memory");                                            \
		}                                                                                 \
	}                                                                                         \
	static inline target void fill_##name(u8 *to, const u8 *from, u8 byte, size_t at)         \
	{                                                                                         \
		_Pragma("GCC unroll 4") for (size_t i = 0; i < LINE; i += sizeof(vector))         \
			store((void *)(to + at + i), splat((char)byte));                          \
	}

LINE_PIECES(line128, , __m128i, _mm_loadu_si128, _mm_storeu_si128, _mm_set1_epi8)
LINE_PIECES(stream128, , __m128i, _mm_loadu_si128, _mm_stream_si128, _mm_set1_epi8)
LINE_PIECES(line256, AVX2, __m256i, _mm256_loadu_si256, _mm256_storeu_si256, _mm256_set1_epi8)
LINE_PIECES(stream256, AVX2, __m256i, _mm256_loadu_si256, _mm256_stream_si256, _mm256_set1_epi8)
LINE_PIECES(line512, AVX512, __m512i, _mm512_loadu_si512, _mm512_storeu_si512, _mm512_set1_epi8)
LINE_PIECES(stream512, AVX512, __m512i, _mm512_loadu_si512, _mm512_stream_si512, _mm512_set1_epi8)

/* Defines the routine KIND_NAME. Non-temporal stores are weakly ordered, so they need a fence. */
#define LINE_ROUTINE(kind, name, target, edge, body, needs_fence)                      \
	static target void kind##_##name(u8 *to, const u8 *from, u8 byte, size_t size) \
	{                                                                              \
		if (size < LINE) {                                                     \
			kind##_unrolled(to, from, byte, size);                         \
			return;                                                        \
		}                                                                      \
		cover(to, from, byte, size, LINE, kind##_##edge, kind##_##body);       \
		if (needs_fence)                                                       \
			_mm_sfence();                                                  \
	}
#define LINE_ROUTINES(...) LINE_ROUTINE(copy, __VA_ARGS__) LINE_ROUTINE(fill, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

LINE_ROUTINES(sse2_nt, , line128, stream128, true)
LINE_ROUTINES(avx2, AVX2, line256, line256, false)
LINE_ROUTINES(avx2_nt, AVX2, line256, stream256, true)
LINE_ROUTINES(avx512, AVX512, line512, line512, false)
LINE_ROUTINES(avx512_nt, AVX512, line512, stream512, true)

/* Fetching the source around the caches gains a few percent. A longer distance loses more. */
static inline AVX2 void copy_fetched256(u8 *to, const u8 *from, u8 byte, size_t at)
{
	__builtin_prefetch(from + at + 8 * (size_t)LINE, 0, 0);
	copy_stream256(to, from, byte, at);
}

LINE_ROUTINE(copy, avx2_nt_prefetch, AVX2, line256, fetched256, true)

/*
 * The prefetchers run only so far ahead of one stream. Copying several parts of the buffer in turns
 * keeps more reads in flight.
 */
static AVX2 void copy_avx2_nt_streams(u8 *to, const u8 *from, u8 byte, size_t size)
{
	size_t head = MIN(-(uintptr_t)to % LINE, size);
	size_t part = (size - head) / (STREAMS * BURST) * BURST;
	size_t done = head + STREAMS * part;

	copy_unrolled(to, from, byte, head);
	for (size_t burst = head; burst < head + part; burst += BURST)
		for (size_t start = burst; start < done; start += part)
			for (size_t at = 0; at < BURST; at += LINE)
				copy_fetched256(to, from, byte, start + at);
	copy_avx2_nt(to + done, from + done, byte, size - done);
	_mm_sfence();
}

static inline CLZERO void fill_zero_line(u8 *to, const u8 *from, u8 byte, size_t at)
{
	_mm_clzero(to + at);
}

LINE_ROUTINE(fill, zero_lines, CLZERO, line128, zero_line, true)

static void fill_clzero(u8 *to, const u8 *from, u8 byte, size_t size)
{
	fill_zero_lines(to, from, 0, size);
}

/* The compiler's tests also ask whether the kernel saves these registers. */
static bool has_avx2(void)
{
	return __builtin_cpu_supports("avx2");
}

static bool has_avx512(void)
{
	return __builtin_cpu_supports("avx512f") && has_avx2();
}

static bool has_clzero(void)
{
	u32 eax;
	u32 ebx;
	u32 ecx;
	u32 edx;

	return __get_cpuid(0x80000008, &eax, &ebx, &ecx, &edx) && (ebx & bit_CLZERO);
}

/* clang-format off */
#define VECTOR_ROWS(kind) \
	{ "x86-64-avx2", "32-byte AVX2 stores", kind##_avx2, has_avx2, false }, \
	{ "x86-64-avx512", "64-byte AVX-512 stores", kind##_avx512, has_avx512, false }, \
	{ "x86-64-sse2-nt", "16-byte non-temporal stores", kind##_sse2_nt, NULL, false }, \
	{ "x86-64-avx2-nt", "32-byte non-temporal stores", kind##_avx2_nt, has_avx2, false }, \
	{ "x86-64-avx512-nt", "64-byte non-temporal stores", kind##_avx512_nt, has_avx512, false }
/* clang-format on */

const struct mem_routine x86_copy_routines[] = {
	{ "x86-64-unrolled", "unrolled 8-byte stores", copy_unrolled, NULL, false },
	{ "x86-64-movsq", "rep movsq", copy_movsq, NULL, false },
	{ "x86-64-movsb", "rep movsb", copy_movsb, NULL, false },
	VECTOR_ROWS(copy),
	{ "x86-64-avx2-nt-prefetch", "AVX2, non-temporal stores and prefetches",
	  copy_avx2_nt_prefetch, has_avx2, false },
	{ "x86-64-avx2-nt-streams", "AVX2, non-temporal, three parts in turns",
	  copy_avx2_nt_streams, has_avx2, false },
	{},
};

const struct mem_routine x86_fill_routines[] = {
	{ "x86-64-unrolled", "unrolled 8-byte stores", fill_unrolled, NULL, false },
	{ "x86-64-stosq", "rep stosq", fill_stosq, NULL, false },
	{ "x86-64-stosb", "rep stosb", fill_stosb, NULL, false },
	VECTOR_ROWS(fill),
	{ "x86-64-clzero", "AMD's clzero, which can only write zeroes", fill_clzero, has_clzero,
	  true },
	{},
};

u64 x86_read_tsc(void)
{
	_mm_lfence();

	u64 ticks = __rdtsc();

	_mm_lfence();
	return ticks;
}

#else

const struct mem_routine x86_copy_routines[] = { {} };
const struct mem_routine x86_fill_routines[] = { {} };

u64 x86_read_tsc(void)
{
	return 0;
}

#endif
