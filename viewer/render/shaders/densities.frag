// Direct volume rendering of the grey values: what is brighter in the window is more opaque.
const float faintest = 0.2, densest = 0.75; // levels of the window

void main() {
	vec3 size = vec3(textureSize(grey, 0));
	Ray ray = rayThrough(toGrey, size);
	if (cutShows(ray)) {
		fragment = vec4(vec3(cutLevel(ray)), 1.0);
		return;
	}
	vec4 colour = vec4(0.0);
	float depth = ray.near, here = 0.0, stride = ray.stride;
	// Up to the first cube that holds anything to see, whole cubes are skipped.
	while (depth < ray.far) {
		Cube cube = cubeAt(ray, depth + stride);
		if (((window.x < window.y ? cube.most : cube.least) - window.x) / (window.y - window.x) >= faintest) {
			break;
		}
		depth += (floor(cube.ahead / stride) + 1.0) * stride;
	}
	if (depth > ray.near) {
		here = windowed(ray.origin + depth * ray.direction);
	}
	while (depth < ray.far && colour.a < 0.97) {
		// Skipping and shading are loops of their own, so that neighbouring rays shade together.
		float last;
		do {
			last = here;
			depth += stride;
			here = windowed(ray.origin + depth * ray.direction);
		} while (here < faintest && depth < ray.far);
		if (here < faintest) {
			break;
		}
		// Starting again from the boundary keeps the steps from showing as contour lines.
		if (last < faintest) {
			depth -= stride * (here - faintest) / (here - last) - 0.3 * stride;
			here = max(windowed(ray.origin + depth * ray.direction), faintest);
		}
		vec3 at = ray.origin + depth * ray.direction, reach = 1.0 / size;
		vec3 rise = vec3(
			windowed(at + vec3(reach.x, 0, 0)) - windowed(at - vec3(reach.x, 0, 0)),
			windowed(at + vec3(0, reach.y, 0)) - windowed(at - vec3(0, reach.y, 0)),
			windowed(at + vec3(0, 0, reach.z)) - windowed(at - vec3(0, 0, reach.z)));
		vec3 shade = lit(vec3(mix(0.55, 0.8, min(here, 1.0))), outward(rise, toGrey, size), depth);
		colour += (1.0 - colour.a) * smoothstep(faintest, densest, here) * vec4(shade, 1.0);
	}
	fragment = vec4(colour.rgb, 1.0);
}
