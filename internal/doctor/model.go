package doctor

import (
	"context"
	"errors"

	"webagentd/internal/research/model"
	"webagentd/ipc/api"
)

func (s Dependencies) checkModel(ctx context.Context) []checkResult {
	const name = "ranking model"
	description, err := s.Scorer.Check(ctx)
	switch {
	case errors.Is(err, model.ErrDisabled):
		return newResultList(newResult(name, api.CheckInfo, "off"))
	case errors.Is(err, model.ErrNotInstalled):
		return newResultList(newResult(name, api.CheckInfo,
			"not installed, so passages are ranked by lexical match only").withFix("webagentd install model"))
	case errors.Is(err, model.ErrSkipped):
		return newResultList(newResult(name, api.CheckInfo, "%v", err))
	case err != nil:
		return newResultList(newErrorResult(name, "", api.CheckFailed, err))
	}
	return newResultList(newResult(name, api.CheckOK, "ok (%s, on %s)", description.Dir, description.Kernels))
}
