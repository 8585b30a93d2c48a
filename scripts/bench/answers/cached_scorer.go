package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"path/filepath"
	"slices"

	"webagentd/internal/base/digest"
	"webagentd/internal/research/model"
	"webagentd/internal/research/rank"
	"webagentd/internal/test/testkit"
)

// cachedScorer is a Scorer that caches its scores in a file, since each fit scores the same pairs.
type cachedScorer struct {
	rank.Scorer
	name   string
	scores map[digest.Sum]model.Similarity
}

// openCachedScorer returns the model in dir, or nil if dir is empty.
func openCachedScorer(t testkit.T, dir, workDir string) rank.Scorer {
	if dir == "" {
		return nil
	}
	pool := model.NewPool(workDir, model.DefaultRelease)
	t.Cleanup(pool.Close)
	s := &cachedScorer{pool.Scorer(dir), dir, map[digest.Sum]model.Similarity{}}
	path := filepath.Join(workDir, "scores.gob")
	if saved, err := os.ReadFile(path); err == nil {
		testkit.RequireNoError(t, gob.NewDecoder(bytes.NewReader(saved)).Decode(&s.scores))
	}
	t.Cleanup(func() {
		var saved bytes.Buffer
		testkit.RequireNoError(t, gob.NewEncoder(&saved).Encode(s.scores))
		testkit.WriteFile(t, path, saved.String())
	})
	return s
}

func (s *cachedScorer) Score(ctx context.Context, question string, passages []string) ([]model.Similarity, error) {
	key := func(passage string) digest.Sum { return digest.Of(s.name, question, passage) }
	uncached := slices.DeleteFunc(slices.Clone(passages), func(passage string) bool {
		_, isCached := s.scores[key(passage)]
		return isCached
	})
	if len(uncached) > 0 {
		scores, err := s.Scorer.Score(ctx, question, uncached)
		if err != nil {
			return nil, err
		}
		for i, passage := range uncached {
			s.scores[key(passage)] = scores[i]
		}
	}
	scores := make([]model.Similarity, len(passages))
	for i, passage := range passages {
		scores[i] = s.scores[key(passage)]
	}
	return scores, nil
}
