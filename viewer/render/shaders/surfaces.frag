// Finds the structures' surfaces from front to back, and blends them in that order.
uniform sampler3D field;
uniform mat4 toField;
uniform vec3 reaches; // in voxels, over which a normal is taken

// A flat boundary lies at 0.5. A little less keeps sheets that are one voxel thick.
const float level = 0.4;
const int maxSurfaces = 8;

vec3 size;

float density(vec3 at, vec3 channel) {
	return dot(textureLod(field, at, 0.0).rgb, channel);
}

// paint blends the looks of those voxels around a point that belong to the channel.
vec4 paint(vec3 at, vec3 channel) {
	vec3 voxel = at * size - 0.5, share = fract(voxel);
	vec4 sum = vec4(0.0);
	float total = 0.0;
	for (int corner = 0; corner < 8; corner++) {
		ivec3 offset = ivec3(corner & 1, (corner >> 1) & 1, corner >> 2);
		vec4 look = lookAt(clamp(ivec3(floor(voxel)) + offset, ivec3(0), ivec3(size) - 1), channel);
		vec3 weights = mix(1.0 - share, share, vec3(offset));
		float weight = (weights.x * weights.y * weights.z + 1e-3) * float(look.a > 0.0);
		sum += weight * look;
		total += weight;
	}
	return total > 0.0 ? sum / total : vec4(vec3(0.5), channel.x);
}

// shade returns a surface's colour, multiplied by its opacity.
vec4 shade(Ray ray, float depth, vec3 channel) {
	vec3 at = ray.origin + depth * ray.direction, reach = reaches / size;
	vec3 rise = vec3(
		density(at + vec3(reach.x, 0, 0), channel) - density(at - vec3(reach.x, 0, 0), channel),
		density(at + vec3(0, reach.y, 0), channel) - density(at - vec3(0, reach.y, 0), channel),
		density(at + vec3(0, 0, reach.z), channel) - density(at - vec3(0, 0, reach.z), channel)) / reaches;
	vec3 normal = outward(rise, toField, size), inward = rise / max(length(rise), 1e-6) / size;
	vec4 look = paint(at + 0.4 * inward, channel);
	// Creases are darker: there the structure comes near again on the outer side.
	float open = 1.0 - 0.5 * density(at - 2.5 * inward, channel);
	// A see-through surface is thicker where it is seen at a slant.
	float opacity = look.a > 0.999 ? 1.0 : 1.0 - pow(1.0 - look.a, 0.85 / max(abs(normal.z), 0.25));
	return vec4(lit(look.rgb, normal, depth) * open, 1.0) * opacity;
}

void main() {
	size = vec3(textureSize(field, 0));
	Ray ray = rayThrough(toField, size);
	float depth = ray.near, before = depth;
	vec4 here = textureLod(field, ray.origin + depth * ray.direction, 0.0);
	Ray whole = rayThrough(toGrey, vec3(textureSize(grey, 0)));
	if (cutShows(whole)) {
		vec3 at = ray.origin + whole.near * ray.direction, image = vec3(cutLevel(whole));
		vec3 inside = step(level, textureLod(field, at, 0.0).rgb);
		vec3 channel = inside * vec3(1.0, 1.0 - inside.x, (1.0 - inside.x) * (1.0 - inside.y));
		fragment = vec4(channel == vec3(0.0) ? image : mix(image, paint(at, channel).rgb, 0.45), 1.0);
		return;
	}

	// Marching and shading are loops of their own, so that neighbouring rays shade together.
	vec4 colour = vec4(0.0), last = here;
	vec3 entered = vec3(0.0);
	for (int surface = 0; surface < maxSurfaces && colour.a < 0.98; surface++) {
		// The last turn looks for a solid surface only, so that many veils cannot hide one.
		vec3 sought = surface < maxSurfaces - 1 ? vec3(1.0) : vec3(1.0, 0.0, 0.0);
		entered *= sought;
		while (entered == vec3(0.0) && depth < ray.far) {
			last = here;
			before = depth;
			depth += ray.stride * max(here.a * 255.0, any(greaterThan(here.rgb * step(here.rgb, vec3(level)), vec3(0.1))) ? 0.5 : 1.0);
			here = textureLod(field, ray.origin + depth * ray.direction, 0.0);
			entered = sought * step(level, here.rgb) * (1.0 - step(level, last.rgb));
		}
		if (entered == vec3(0.0)) {
			break;
		}
		vec3 shares = mix(vec3(2.0), (level - last.rgb) / max(here.rgb - last.rgb, 1e-6), entered);
		float share = min(shares.x, min(shares.y, shares.z));
		vec3 channel = shares.x == share ? vec3(1, 0, 0) : shares.y == share ? vec3(0, 1, 0) : vec3(0, 0, 1);
		entered -= channel;
		colour += (1.0 - colour.a) * shade(ray, mix(before, depth, share), channel);
	}
	fragment = vec4(colour.rgb, 1.0);
}
