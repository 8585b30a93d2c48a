package format

import (
	"crypto/x509"
	"errors"
)

// PathRoots is the setting path of caFile's content. As a child of that setting it is cleared, trusted and retained
// together with it, so a project cannot replace the certificates after the user has trusted the file name.
const PathRoots = PathCAFile + ".content"

// readRoots reads the file that caFile names into PathRoots. A relative path is resolved against dir.
func (p *configParser) readRoots(dir string) (includedFile FileState) {
	if p.values[PathCAFile] == nil {
		return FileState{}
	}
	includedFile = ReadFileState(Layer{BaseDir: dir, Values: p.values}.resolveFilePath(PathCAFile))
	err := includedFile.Err
	if err == nil && !x509.NewCertPool().AppendCertsFromPEM(includedFile.Data) {
		err = errors.New("it contains no certificate")
	}
	if err != nil {
		p.reportProblem(PathCAFile, false,
			"expected a PEM file of root certificates at "+includedFile.File+": "+unwrapPathError(err).Error())
	} else {
		p.values[PathRoots] = string(includedFile.Data)
	}
	return includedFile
}
