package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"sync"
)

const vocabularySize = 20_000

// vocabulary is made-up words, with English's commonest letters the likeliest.
var vocabulary = sync.OnceValue(func() []string {
	const letters = "eeeeetttaaaooiiinnnssrrhhddllcumfpgwybvk"
	random := rand.New(rand.NewPCG(1, 1))
	words := make([]string, vocabularySize)
	for i := range words {
		word := make([]byte, 2+random.IntN(8))
		for j := range word {
			word[j] = letters[random.IntN(len(letters))]
		}
		words[i] = string(word)
	}
	return words
})

// prose makes text that compresses and scans like documentation. One seed
// always gives the same text.
type prose struct {
	random *rand.Rand
	ranks  *rand.Zipf
}

func newProse(seed string) prose {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	return prose{random, rand.NewZipf(random, 1.1, 2, vocabularySize-1)}
}

func (p prose) word() string { return vocabulary()[p.ranks.Uint64()] }

// fill continues a text to exactly size bytes.
func (p prose) fill(text []byte, size int) []byte {
	marks := [...]string{".\n", ".\n\n", ", ", ".\n- ", ": ", " — ", ". ", ", "}
	const longestStep = 16
	for len(text)+longestStep < size {
		mark := " "
		if n := p.random.IntN(8 * len(marks)); n < len(marks) {
			mark = marks[n]
		}
		text = append(append(text, p.word()...), mark...)
	}
	for len(text) < size {
		text = append(text, '\n')
	}
	return text
}

// skill makes the files of a skill below dir, all of one size.
func (p prose) skill(dir, name string, count, size int) []file {
	head := fmt.Appendf(nil, "---\nname: %s\ndescription: Use when", name)
	for range 16 {
		head = append(append(head, ' '), p.word()...)
	}
	files := []file{textFile(dir+"/"+name+"/SKILL.md", p.fill(append(head, ".\n---\n"...), size))}
	for i := range count - 1 {
		files = append(files, textFile(fmt.Sprintf("%s/%s/references/%d.md", dir, name, i), p.fill(nil, size)))
	}
	return files
}
