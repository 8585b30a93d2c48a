package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/research/model"
	"webagentd/internal/research/model/hub"
	"webagentd/ipc/api"
)

type modelState struct {
	models          *model.Pool
	installingModel sync.Mutex
}

func (d *Daemon) startModel() {
	d.models = model.NewPool(d.paths.Cache, model.DefaultRelease)
	d.registerCleanup(d.models.Close)
	registerHandler(d, api.InstallModel, installTimeout, d.installModel)
}

// newScorer returns a scorer for the ranking model that s.settings select.
func (d *Daemon) newScorer(s *requestScope) model.Scorer {
	return d.models.Scorer(s.settings.Ranking.Model)
}

func (d *Daemon) installModel(ctx context.Context, s *requestScope, _ *api.Common) (*api.InstallModelReply, error) {
	installed := d.models.Scorer("")
	if errors.Is(installed.CheckAvailable(), model.ErrUnsupportedCPU) {
		return nil, errcode.Errorf(errcode.NoBackend, "%w", model.ErrUnsupportedCPU).
			WithHint("passages are ranked by lexical match instead")
	}
	if !d.installingModel.TryLock() {
		return nil, errcode.Errorf(errcode.Busy, "another installation of the model is in progress")
	}
	defer d.installingModel.Unlock()
	reply := &api.InstallModelReply{Name: model.DefaultRelease.Name, Path: model.DefaultRelease.Dir(d.paths.Cache)}
	source := hub.Source{Endpoint: s.settings.Variables[hub.EndpointVariable], Route: s.route}
	var err error
	if reply.Downloaded, err = source.Install(ctx, model.DefaultRelease, reply.Path); err != nil {
		return nil, err
	}
	progress.Report(ctx, "preparing the ranking model")
	if _, err := installed.Check(ctx); err != nil {
		return nil, err
	}
	if setting := s.settings.Ranking.Model; setting != "" {
		reply.Caveats = []string{
			fmt.Sprintf("It is not used while ranking.model is %q; run: webagentd unset ranking.model", setting),
		}
	}
	return reply, nil
}
