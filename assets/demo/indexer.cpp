// A toy search engine, recorded for `proftui --demo`. It loads documents, indexes them, packs the index into a
// segment, drops what it no longer needs and then answers queries. `Tracer::begin_span` leaks on purpose.
//
//   g++ -g -O1 -fno-inline -fno-optimize-sibling-calls -o indexer indexer.cpp
//   valgrind --tool=massif --max-snapshots=64 --detailed-freq=1 --threshold=0.5 \
//            --massif-out-file=indexer.massif ./indexer

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int kDocuments = 6000, kTerms = 30000, kQueries = 9000, kCacheSlots = 2048;

static uint32_t random_below(uint32_t bound) {
    static uint64_t state = 42;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % bound;
}

// A few terms are common and most are rare, as in real text.
static uint32_t random_term() { return random_below(1 + random_below(1 + random_below(kTerms))); }

struct Tracer {
    static char *current;
    static void begin_span(const char *name) { current = strcpy(new char[384], name); }
};
char *Tracer::current;

struct Document {
    char *text;
    int length;
    uint32_t *tokens;
    int token_count;
};

struct Corpus {
    Document documents[kDocuments];

    void read_file(Document &document) {
        document.length = 1000 + random_below(5000);
        document.text = new char[document.length];
        for (int i = 0; i < document.length; i++) document.text[i] = 'a' + i % 26;
    }
    void load() {
        for (Document &document : documents) {
            Tracer::begin_span("load");
            read_file(document);
        }
    }
    void close() {
        for (Document &document : documents) {
            delete[] document.text;
            delete[] document.tokens;
        }
    }
};

struct Tokenizer {
    static void split(Document &document) {
        document.token_count = document.length / 12;
        document.tokens = new uint32_t[document.token_count];
        for (int i = 0; i < document.token_count; i++) document.tokens[i] = random_term();
    }
};

struct Posting {
    uint32_t document, position;
};

struct PostingList {
    Posting *postings;
    int size, capacity;

    void grow() {
        capacity = capacity ? 2 * capacity : 8;
        postings = static_cast<Posting *>(realloc(postings, capacity * sizeof(Posting)));
    }
    void append(Posting posting) {
        if (size == capacity) grow();
        postings[size++] = posting;
    }
};

struct Dictionary {
    char *spellings[kTerms];

    void intern(uint32_t term) {
        if (!spellings[term]) snprintf(spellings[term] = new char[96], 96, "term%u", term);
    }
};

struct Index {
    Dictionary dictionary;
    PostingList title[kTerms], body[kTerms];

    void add_title(uint32_t id, const Document &document) {
        for (uint32_t i = 0; i < 40; i++) title[document.tokens[i]].append({id, i});
    }
    void add_body(uint32_t id, const Document &document) {
        for (uint32_t i = 0; i < uint32_t(document.token_count); i++) {
            dictionary.intern(document.tokens[i]);
            body[document.tokens[i]].append({id, i});
        }
    }
    void build(Corpus &corpus) {
        for (uint32_t id = 0; id < kDocuments; id++) {
            Tracer::begin_span("index");
            Tokenizer::split(corpus.documents[id]);
            add_title(id, corpus.documents[id]);
            add_body(id, corpus.documents[id]);
        }
    }
    void clear() {
        for (int term = 0; term < kTerms; term++) {
            free(title[term].postings);
            free(body[term].postings);
        }
    }
};

struct Segment {
    uint32_t *blocks[kTerms];
    int sizes[kTerms];

    void pack_block(int term, const PostingList &list) {
        sizes[term] = list.size;
        blocks[term] = new uint32_t[list.size];
        for (int i = 0; i < list.size; i++) blocks[term][i] = random_below(kDocuments);
        std::make_heap(blocks[term], blocks[term] + list.size);
    }
    void write(const Index &index) {
        for (int i = 0; i < kTerms; i++) {
            int term = i * 7919 % kTerms;
            if (i % 16 == 0) Tracer::begin_span("write");
            pack_block(term, index.body[term]);
        }
    }
};

struct QueryCache {
    float *slots[kCacheSlots];

    float *insert(uint32_t query) {
        float *&slot = slots[query % kCacheSlots];
        delete[] slot;
        return slot = new float[1500]();
    }
};

struct Searcher {
    const Segment &segment;
    QueryCache cache;

    void search(uint32_t term) {
        Tracer::begin_span("search");
        float *scores = cache.insert(term);
        for (int round = 0; round < 16; round++)
            for (int i = 0; i < segment.sizes[term]; i++) scores[segment.blocks[term][i] % 1500] += 1;
    }
    void serve() {
        for (int query = 0; query < kQueries; query++) search(random_term());
    }
};

int main() {
    static Corpus corpus;
    static Index index;
    static Segment segment;
    static Searcher searcher{segment, {}};
    corpus.load();
    index.build(corpus);
    segment.write(index);
    index.clear();
    corpus.close();
    searcher.serve();
}
