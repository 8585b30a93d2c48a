package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	ort "github.com/yalue/onnxruntime_go"

	"webagentd/internal/research/model"
	"webagentd/internal/research/model/hub"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

const peerVersion = "1.32.0"

// peerModel is an int8 export of the default model.
var peerModel = model.Release{
	Name:     "Xenova/all-MiniLM-L6-v2",
	Revision: "751bff37182d3f1213fa05d7196b954e230abad9/onnx", // includes the file's directory
	Files: []model.File{
		{
			Name:   "model_quantized.onnx",
			Size:   22972370,
			SHA256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
		},
	},
}

func getPeerDir() string { return filepath.Join(testkit.FindRepositoryRoot(), ".cache", "onnxruntime") }
func getPeerLibraryPath() string {
	return filepath.Join(getPeerDir(), "onnxruntime", "capi", "libonnxruntime.so."+peerVersion)
}

// fetchPeer downloads onnxruntime and its model if they are missing. It runs before the network namespace is created.
func fetchPeer() error {
	if _, err := os.Stat(getPeerLibraryPath()); err != nil {
		pip := exec.Command("python3", "-m", "pip", "install", "-q", "--no-deps", "--target", getPeerDir(),
			"onnxruntime=="+peerVersion)
		pip.Stderr = os.Stderr
		if err := pip.Run(); err != nil {
			return err
		}
	}
	variables := api.VariablesIn(os.Environ())
	route, err := upstream.New(upstream.Options{Variables: variables})
	if err != nil {
		return err
	}
	_, err = hub.Source{
		Endpoint: variables[hub.EndpointVariable],
		Route:    route,
	}.Install(context.Background(), peerModel, peerModel.Dir(getPeerDir()))
	return err
}

// onnxPeer is onnxruntime on one thread, with every optimisation.
type onnxPeer struct {
	t       testkit.T
	session *ort.DynamicAdvancedSession
}

func startPeer(t testkit.T, file string) onnxPeer {
	ort.SetSharedLibraryPath(getPeerLibraryPath())
	testkit.RequireNoError(t, ort.InitializeEnvironment())
	options, err := ort.NewSessionOptions()
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, options.SetIntraOpNumThreads(1))
	testkit.RequireNoError(t, options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelEnableAll))
	session, err := ort.NewDynamicAdvancedSession(file, []string{"input_ids", "attention_mask", "token_type_ids"},
		[]string{"last_hidden_state"}, options)
	testkit.RequireNoError(t, err)
	return onnxPeer{t, session}
}

// newInference returns a function that runs the model on an input of length tokens, without tokenization.
func (p onnxPeer) newInference(tokens int) func() {
	var inputs []ort.Value
	for _, value := range []int64{2000, 1, 0} {
		tensor, err := ort.NewTensor(ort.NewShape(1, int64(tokens)), slices.Repeat([]int64{value}, tokens))
		testkit.RequireNoError(p.t, err)
		inputs = append(inputs, tensor)
	}
	output, err := ort.NewEmptyTensor[float32](ort.NewShape(1, int64(tokens), 384))
	testkit.RequireNoError(p.t, err)
	return func() { testkit.RequireNoError(p.t, p.session.Run(inputs, []ort.Value{output})) }
}
