package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"webagentd/internal/research/rank"
	"webagentd/internal/test/testkit"
)

// A rankingSample is the passages for one question, some of which answer it.
type rankingSample struct {
	features   []rank.Features
	logWeights []float64 // the logarithm of the number of passages that each represents
	isGold     []bool
	fold       int
}

// labelNoise is added to the probability of the gold passages, so that a wrong label has a bounded loss.
const labelNoise = 0.003

// fitSoftmax returns the weights that maximize the softmax probability of the gold passages of samples, with the ridge
// penalties on each weight's distance from priors.
func fitSoftmax(t testkit.T, samples []rankingSample, priors, penalties []float64) []float64 {
	return minimizeLoss(t, priors, penalties, func(weights, gradient []float64) (loss float64) {
		var scores []float64
		for _, sample := range samples {
			scores = scores[:0]
			for i := range sample.features {
				scores = append(scores, sample.logWeights[i]+sample.features[i].Dot(weights))
			}
			logTotal := floats.LogSumExp(scores)
			probabilities := scores
			goldProbability := 0.0
			for i, score := range scores {
				probabilities[i] = math.Exp(score - logTotal)
				if sample.isGold[i] {
					goldProbability += probabilities[i]
				}
			}
			loss -= math.Log(goldProbability + labelNoise)
			for i, probability := range probabilities {
				derivative := probability * goldProbability
				if sample.isGold[i] {
					derivative -= probability
				}
				addScaled(gradient, derivative/(goldProbability+labelNoise), sample.features[i][:])
			}
		}
		return loss
	})
}

// A logisticSample is the signals of a ranking with a binary label.
type logisticSample struct {
	signals    rank.Signals
	isPositive bool
	fold       int
}

// fitLogistic returns the weights of a logistic regression on the samples outside excludedFold, with a ridge penalty.
func fitLogistic(t testkit.T, samples []logisticSample, excludedFold int) []float64 {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s logisticSample) bool { return s.fold == excludedFold })
	const penalty = 0.3
	count := len(rank.ListSignalNames())
	return minimizeLoss(
		t,
		make([]float64, count),
		slices.Repeat([]float64{penalty}, count),
		func(weights, gradient []float64) (loss float64) {
			for _, sample := range samples {
				residual := sample.signals.Predict(weights)
				if sample.isPositive {
					residual--
				}
				loss -= math.Log1p(-math.Abs(residual))
				addScaled(gradient, residual, sample.signals[:])
			}
			return loss
		},
	)
}

// minimizeLoss runs L-BFGS from priors on computeLoss plus the ridge penalties. computeLoss adds to gradient.
func minimizeLoss(t testkit.T, priors, penalties []float64, computeLoss func(weights, gradient []float64) float64) []float64 {
	var lastWeights, gradient []float64
	var loss float64
	evaluate := func(weights []float64) float64 {
		if !slices.Equal(weights, lastWeights) {
			lastWeights = slices.Clone(weights)
			gradient = make([]float64, len(weights))
			loss = computeLoss(weights, gradient)
			for i, weight := range weights {
				loss += penalties[i] * (weight - priors[i]) * (weight - priors[i]) / 2
				gradient[i] += penalties[i] * (weight - priors[i])
			}
		}
		return loss
	}
	problem := optimize.Problem{Func: evaluate, Grad: func(destination, weights []float64) {
		evaluate(weights)
		copy(destination, gradient)
	}}
	settings := &optimize.Settings{GradientThreshold: 0.1, MajorIterations: 150}
	result, err := optimize.Minimize(problem, priors, settings, &optimize.LBFGS{})
	testkit.RequireNoError(t, err)
	return result.X
}

func addScaled(sums []float64, factor float64, values []float32) {
	for i, value := range values {
		sums[i] += factor * float64(value)
	}
}
