package resnet3d

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// The published weights. A fixed commit gives every site the same network.
const (
	Hub        = "https://huggingface.co"
	Repository = "timm/resnet50.a1_in1k"
	commit     = "767268603ca0cb0bfe326fa87277f19c419566ef"
)

// Download opens the published weights at [Hub] or a mirror of it. Nothing else in voxroom goes online.
func Download(ctx context.Context, hub string) (io.ReadCloser, error) {
	address, err := url.JoinPath(hub, Repository, "resolve", commit, "model.safetensors")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: 10 * time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s answers %s", request.URL.Redacted(), response.Status)
	}
	return response.Body, nil
}
