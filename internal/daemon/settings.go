package daemon

import (
	"context"
	"time"

	"webagentd/config"
	"webagentd/config/edit"
	"webagentd/internal/doctor"
	"webagentd/internal/present"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

const editTimeout = 10 * time.Second

// registerSettingsRoutes registers the settings routes. They work with invalid settings, since they are needed to
// correct them.
func (d *Daemon) registerSettingsRoutes() {
	ipc.Handle(d.server, api.Config, ipc.Handler[api.Common, api.ConfigReply]{Serve: d.showConfig})
	ipc.Handle(d.server, api.SettingsForm, ipc.Handler[api.FormRequest, api.FormReply]{Serve: d.serveSettingsForm})
	ipc.Handle(d.server, api.SettingsEdit,
		ipc.Handler[api.EditRequest, api.EditReply]{Timeout: editTimeout, Serve: d.editSettings})
	ipc.Handle(d.server, api.Doctor, ipc.Handler[api.Common, api.DoctorReply]{Timeout: doctorTimeout, Serve: d.runDoctor})
	registerHandler(d, api.DoctorLive, 2*doctor.LiveTimeout, d.runLiveChecks)
}

func (d *Daemon) showConfig(_ context.Context, caller ipc.Caller, request *api.Common) (*api.ConfigReply, error) {
	reply := d.settings.Snapshot(request.Project).Describe(caller.Variables)
	reply.Text = present.FormatConfig(reply)
	return reply, nil
}

func (d *Daemon) serveSettingsForm(_ context.Context, caller ipc.Caller, request *api.FormRequest) (*api.FormReply, error) {
	fields, err := edit.BuildForm(d.settings.Snapshot(request.Project), request.Scope, caller.Variables, d.listUnusableProviders)
	return &api.FormReply{Fields: fields}, err
}

func (d *Daemon) listUnusableProviders(settings *config.Settings) []string {
	var names []string
	for _, engine := range d.listProviderStatuses(&requestScope{settings: settings}) {
		if engine.Lacks != "" {
			names = append(names, engine.Name)
		}
	}
	return names
}

func (d *Daemon) editSettings(_ context.Context, caller ipc.Caller, request *api.EditRequest) (*api.EditReply, error) {
	if err := d.settings.CheckPresent(request.Project, request.Scope); err != nil {
		return nil, err
	}
	reply, err := edit.Apply(d.paths, edit.AuthorSocket, *request)
	if err != nil {
		return nil, err
	}
	d.log.Info("settings edited through the socket", "client", caller.Name, "pid", caller.PID, "file", reply.File,
		"changes", reply.Changes)
	reply.Text = present.FormatEdit(reply)
	return reply, nil
}
