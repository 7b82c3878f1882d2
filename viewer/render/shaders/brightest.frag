// A maximum intensity projection, in the window of the slices, tinted where the highest value lies in a mask.
uniform mat4 toField;

void main() {
	Ray ray = rayThrough(toGrey, vec3(textureSize(grey, 0)));
#ifdef MASKS
	float highest = 0.0, enough = 2.0;
#else
	float highest = min(window.x, window.y), enough = max(window.x, window.y); // what lies beyond the window looks like its ends
#endif
	float peak = ray.near, stride = 0.7 * ray.stride;
	for (float depth = ray.near; depth < ray.far && highest < enough;) {
		Cube cube = cubeAt(ray, depth);
		float steps = floor(min(cube.ahead, ray.far - depth) / stride) + 1.0;
		for (float n = cube.most > highest ? 0.0 : steps; n < steps; n++) {
			float value = textureLod(grey, ray.origin + (depth + n * stride) * ray.direction, 0.0).r;
			peak = value > highest ? depth + n * stride : peak;
			highest = max(highest, value);
		}
		depth += steps * stride;
	}
	vec3 colour = vec3(clamp((highest - window.x) / (window.y - window.x), 0.0, 1.0));
#ifdef MASKS
	ivec3 size = textureSize(layers, 0);
	vec3 at = (toField * vec4(gl_FragCoord.xy * pixelSize, peak, 1.0)).xyz;
	ivec3 voxel = clamp(ivec3(at * vec3(size)), ivec3(0), size - 1);
	for (int channel = 0; channel < 3; channel++) {
		vec4 look = lookAt(voxel, vec3(equal(ivec3(channel), ivec3(0, 1, 2))));
		colour = mix(colour, look.rgb, 0.55 * look.a);
	}
#endif
	fragment = vec4(colour * float(ray.near < ray.far), 1.0);
}
