package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"webagentd/internal/base/cpu"
)

// DisabledSetting is the value of ranking.model that disables the model.
const DisabledSetting = "off"

// maxTokens is the token limit for a question or a passage: about 550 characters.
const maxTokens = 128

// ErrSkipped is wrapped by errors that need no caveat. The caller falls back to lexical ranking.
var ErrSkipped = errors.New("the ranking model was not used")

// These errors wrap ErrSkipped with the reason for skipping the model.
var (
	ErrDisabled            = newSkippedError("ranking.model is off")
	ErrNotInstalled        = newSkippedError("it is not installed")
	ErrUnsupportedCPU      = newSkippedError("it needs a processor with AVX2, or an Arm one with dot products")
	errUnsupportedLanguage = newSkippedError("the question is not in English")
	errBusy                = newSkippedError("the scoring queue is full")
	errDeadlineTooNear     = newSkippedError("the deadline is too near")
)

func newSkippedError(reason string) error { return fmt.Errorf("%w: %s", ErrSkipped, reason) }

// Scorer is the model that a value of ranking.model selects. It is safe for concurrent use.
type Scorer struct {
	pool    *Pool
	setting string
}

// Scorer returns the model that setting selects: a directory in the hub's layout, DisabledSetting, or "" for the
// installed model.
func (p *Pool) Scorer(setting string) Scorer { return Scorer{p, setting} }

func (s Scorer) resolveDir() (modelDir, error) {
	switch {
	case s.setting == DisabledSetting:
		return modelDir{}, ErrDisabled
	case s.pool.kernels == nil:
		return modelDir{}, ErrUnsupportedCPU
	case s.setting != "":
		return modelDir{path: s.setting}, nil
	}
	installed := modelDir{s.pool.release.Dir(s.pool.cacheDir), s.pool.release.Files}
	if _, err := os.Stat(installed.path); errors.Is(err, fs.ErrNotExist) {
		return modelDir{}, ErrNotInstalled
	}
	return installed, nil
}

// CheckAvailable returns nil, ErrDisabled, ErrUnsupportedCPU or ErrNotInstalled. It loads nothing.
func (s Scorer) CheckAvailable() error {
	_, err := s.resolveDir()
	return err
}

// IsReady reports whether the model is available and question is in English.
func (s Scorer) IsReady(question string) bool {
	return s.CheckAvailable() == nil && IsEnglish(question)
}

// ModelInfo identifies the model directory and the kernel set of a Scorer.
type ModelInfo struct {
	Dir     string
	Kernels string // the name of the instruction set, such as AVX2
}

// Check loads the model and runs one inference. It returns the same errors as Score.
func (s Scorer) Check(ctx context.Context) (ModelInfo, error) {
	source, err := s.resolveDir()
	if err != nil {
		return ModelInfo{}, err
	}
	_, err = s.Score(ctx, "does it work?", []string{"It works."})
	return ModelInfo{source.path, s.pool.kernels.Name}, err
}

// Score returns the similarity of each of passages to question, independently of the other passages. An error either
// wraps ErrSkipped, or is an errcode.Error that describes an invalid model file.
func (s Scorer) Score(ctx context.Context, question string, passages []string) ([]Similarity, error) {
	source, err := s.resolveDir()
	if err != nil {
		return nil, err
	}
	if !IsEnglish(question) {
		return nil, errUnsupportedLanguage
	}
	m, err := s.pool.acquireModel(ctx, source)
	if err != nil {
		return nil, err
	}
	defer s.pool.releaseModel(m)

	limit := min(maxTokens, m.network.MaxPositions)
	encodedQuestion := m.tokenizer.encode(question, limit)
	texts := make([][]int32, len(passages))
	tokens := len(encodedQuestion)
	for i, passage := range passages {
		texts[i] = m.tokenizer.encode(passage, limit)
		tokens += len(texts[i])
	}
	release, err := s.pool.scheduler.admitTokens(ctx, tokens)
	if err != nil {
		return nil, err
	}
	defer release()
	scores, err := m.scorePassages(ctx, s.pool.scheduler, encodedQuestion, texts)
	if err != nil && ctx.Err() != nil {
		return nil, errDeadlineTooNear
	}
	return scores, err
}

func (m *sharedModel) scorePassages(
	ctx context.Context, b *cpuScheduler, encodedQuestion []int32, texts [][]int32,
) ([]Similarity, error) {
	var question *questionEmbedding
	err := m.encode(ctx, b, encodedQuestion, func(p *forwardPass) { question = p.copyQuestionEmbedding(len(encodedQuestion)) })
	if err != nil {
		return nil, err
	}
	// Score the longest passages first, so that the cores finish together and each buffer is allocated once.
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(len(texts[j]), len(texts[i])) })

	scores := make([]Similarity, len(texts))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(b.coreCount())
	for _, i := range order {
		workers.Go(func() error {
			return m.encode(ctx, b, texts[i], func(p *forwardPass) { scores[i] = p.computeSimilarity(question, len(texts[i])) })
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return scores, nil
}

// encode runs the network on ids when a core is free, and passes the result to readResult.
func (m *sharedModel) encode(ctx context.Context, b *cpuScheduler, ids []int32, readResult func(*forwardPass)) error {
	return b.run(ctx, len(ids), func() error {
		defer cpu.Acquire(len(ids))()
		p := <-m.freePasses
		defer func() { m.freePasses <- p }()
		_, err := callWithFaultRecovery(func() (struct{}, error) { return struct{}{}, p.encode(ctx, ids) })
		if err == nil {
			readResult(p)
		}
		return err
	})
}
