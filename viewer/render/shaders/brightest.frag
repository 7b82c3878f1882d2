// A maximum intensity projection, in the window of the slices.
void main() {
	Ray ray = rayThrough(toGrey, vec3(textureSize(grey, 0)));
	float highest = 0.0;
	for (float depth = ray.near; depth < ray.far; depth += 0.7 * ray.stride) {
		highest = max(highest, textureLod(grey, ray.origin + depth * ray.direction, 0.0).r);
	}
	fragment = vec4(vec3(clamp((highest - window.x) / (window.y - window.x), 0.0, 1.0) * float(ray.near < ray.far)), 1.0);
}
