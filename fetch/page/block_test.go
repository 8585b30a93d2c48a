package page

import (
	"slices"
	"testing"
)

func TestBlocksRoundTripThroughEncoding(t *testing.T) {
	expected := Blocks{
		{Kind: Post, Level: 2, End: 10, Parent: -1},
		{Kind: Term, Start: 12, End: 300, SectionEnd: 70_000},
		{Kind: Code, Start: 302, End: 70_000, Parent: 1},
	}
	stored, err := (&Page{Blocks: expected}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := Decode(stored)
	if err != nil || !slices.Equal(decoded.Blocks, expected) {
		t.Fatalf("Decode(%q) = %v, %v", stored, decoded, err)
	}
	if err := new(Blocks).UnmarshalText([]byte("AAAA")); err == nil {
		t.Error("UnmarshalText accepted a truncated block")
	}
}
