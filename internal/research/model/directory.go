package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/research/model/kernel"
)

// These are the file names in a model directory that has the hub's layout.
const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
)

const maxJSONBytes = 32 << 20

// modelDir is a directory that contains a model's files.
type modelDir struct {
	path          string
	expectedFiles []File // sizes and checksums of the installed model's files; nil for a custom directory
}

// computeFingerprint returns a string that changes with the size or modification time of any model file.
func (f modelDir) computeFingerprint() (string, error) {
	fingerprint := f.path
	for _, name := range []string{configFile, tokenizerFile, weightsFile} {
		info, err := os.Stat(filepath.Join(f.path, name))
		if err != nil {
			return "", f.wrapFileError(name, err)
		}
		if !info.Mode().IsRegular() {
			return "", f.wrapFileError(name, errors.New("the path is not a regular file"))
		}
		fingerprint += fmt.Sprintf(" %d@%d", info.Size(), info.ModTime().UnixNano())
	}
	return fingerprint, nil
}

// wrapFileError wraps cause with the path of the file name and a hint.
func (f modelDir) wrapFileError(name string, cause error) error {
	if failure, ok := errors.AsType[*os.PathError](cause); ok {
		cause = failure.Err
	}
	path := filepath.Join(f.path, name)
	if f.expectedFiles != nil {
		return errcode.Errorf(errcode.BackendFailed, "the ranking model's file %s is damaged: %w", path, cause).
			WithHint("run `webagentd install model` to download it again")
	}
	return errcode.Errorf(errcode.InvalidConfig, "the ranking model's file %s cannot be used: %w", path, cause).
		WithHint("ranking.model must name a directory with a BERT sentence encoder's %s, %s and %s", configFile, tokenizerFile, weightsFile)
}

func (f modelDir) readJSON(name string, target any) error {
	file, err := os.Open(filepath.Join(f.path, name))
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxJSONBytes))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), target); err != nil {
		return fmt.Errorf("the JSON is invalid: %w", err)
	}
	return nil
}

// modelShape contains the network dimensions from config.json.
type modelShape struct {
	HiddenSize       int     `json:"hidden_size"`
	IntermediateSize int     `json:"intermediate_size"`
	HeadCount        int     `json:"num_attention_heads"`
	LayerCount       int     `json:"num_hidden_layers"`
	MaxPositions     int     `json:"max_position_embeddings"`
	TokenTypeCount   int     `json:"type_vocab_size"`
	VocabularySize   int     `json:"vocab_size"`
	Epsilon          float32 `json:"layer_norm_eps"`
}

func (f modelDir) readShape() (modelShape, error) {
	config := struct {
		modelShape
		Type          string `json:"model_type"`
		Architectures []string
		Activation    string `json:"hidden_act"`
		Position      string `json:"position_embedding_type"`
	}{modelShape: modelShape{TokenTypeCount: 2, Epsilon: 1e-12}, Activation: "gelu", Position: "absolute"}
	if err := f.readJSON(configFile, &config); err != nil {
		return modelShape{}, err
	}
	if config.Type != "bert" {
		return modelShape{}, fmt.Errorf("model_type is %q, and not \"bert\"", config.Type)
	}
	if slices.Contains(config.Architectures, "BertForSequenceClassification") {
		return modelShape{}, errors.New("the model is a cross-encoder or a classifier, not a sentence encoder")
	}
	if config.Activation != "gelu" || config.Position != "absolute" {
		return modelShape{}, errors.New("hidden_act must be \"gelu\", and position_embedding_type \"absolute\"")
	}
	return config.modelShape, config.validate()
}

func (s modelShape) validate() error {
	for _, size := range []struct {
		name                      string
		value, minValue, maxValue int
	}{
		{"hidden_size", s.HiddenSize, 1, 1024}, {"intermediate_size", s.IntermediateSize, 1, 4096},
		{"num_attention_heads", s.HeadCount, 1, 32}, {"num_hidden_layers", s.LayerCount, 1, 24},
		{"max_position_embeddings", s.MaxPositions, 8, 8192}, {"type_vocab_size", s.TokenTypeCount, 2, 16},
		{"vocab_size", s.VocabularySize, 1, 1 << 18},
	} {
		if size.value < size.minValue || size.value > size.maxValue {
			return fmt.Errorf("%s is %d, and not between %d and %d", size.name, size.value, size.minValue, size.maxValue)
		}
	}
	if s.HiddenSize%(s.HeadCount*kernel.ColumnMultiple) != 0 || s.IntermediateSize%kernel.ColumnMultiple != 0 {
		return fmt.Errorf("the size of a head and intermediate_size must be multiples of %d", kernel.ColumnMultiple)
	}
	return nil
}

// readVocabulary reads tokenizer.json, whose token IDs must be below vocabularySize.
func (f modelDir) readVocabulary(vocabularySize int) (vocabulary, error) {
	var file struct {
		Normalizer struct {
			Type         string
			Lowercase    bool
			StripAccents *bool `json:"strip_accents"`
		}
		Model struct {
			Type  string
			Vocab map[string]int
		}
	}
	if err := f.readJSON(tokenizerFile, &file); err != nil {
		return vocabulary{}, err
	}
	if file.Normalizer.Type != "BertNormalizer" || file.Model.Type != "WordPiece" {
		return vocabulary{}, errors.New("the tokenizer is not BERT's WordPiece tokenizer")
	}
	pieces := make([]string, vocabularySize)
	for piece, id := range file.Model.Vocab {
		if id < 0 || id >= vocabularySize || strings.Contains(piece, "\n") {
			return vocabulary{}, fmt.Errorf("the ID of the token %q is outside a vocab_size of %d", piece, vocabularySize)
		}
		pieces[id] = piece
	}
	for _, special := range []string{"[CLS]", "[SEP]", "[UNK]"} {
		if !slices.Contains(pieces, special) {
			return vocabulary{}, fmt.Errorf("the vocabulary has no %s", special)
		}
	}
	v := vocabulary{
		Pieces:       strings.Join(pieces, "\n"),
		Lowercase:    file.Normalizer.Lowercase,
		StripAccents: file.Normalizer.Lowercase,
	}
	if strip := file.Normalizer.StripAccents; strip != nil {
		v.StripAccents = *strip
	}
	return v, nil
}
