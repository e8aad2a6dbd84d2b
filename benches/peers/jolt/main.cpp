// Runs a scene in Jolt. It reads the words that src/jolt.rs writes, and prints the mean step in
// milliseconds, then a row for each body or each point of cloth.

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

using namespace JPH;

static constexpr ObjectLayer STILL = 0, MOVING = 1;

struct Layers final : BroadPhaseLayerInterface, ObjectVsBroadPhaseLayerFilter, ObjectLayerPairFilter {
    uint GetNumBroadPhaseLayers() const override { return 2; }
    BroadPhaseLayer GetBroadPhaseLayer(ObjectLayer layer) const override { return BroadPhaseLayer(layer); }
    bool ShouldCollide(ObjectLayer a, BroadPhaseLayer b) const override { return a == MOVING || b.GetValue() == MOVING; }
    bool ShouldCollide(ObjectLayer a, ObjectLayer b) const override { return a == MOVING || b == MOVING; }
};

struct Words {
    std::ifstream file;

    float number() {
        float value = 0;
        file >> value;
        return value;
    }

    Vec3 vector() {
        float x = number(), y = number(), z = number();
        return Vec3(x, y, z);
    }
};

static RefConst<Shape> read_shape(const std::string &kind, Words &words) {
    if (kind == "sphere") return new SphereShape(words.number());
    if (kind == "box") return new BoxShape(words.vector());
    TriangleList triangles(size_t(words.number()));
    for (Triangle &triangle : triangles)
        for (Float3 &corner : triangle.mV) words.vector().StoreFloat3(&corner);
    return MeshShapeSettings(triangles).Create().Get();
}

static BodyCreationSettings read_body(const std::string &kind, Words &words) {
    RefConst<Shape> shape = read_shape(kind, words);
    Vec3 position = words.vector(), velocity = words.vector(), axis = words.vector();
    Quat orientation = Quat(Vec4(axis, words.number())).Normalized();
    float mass = words.number();
    bool moves = mass > 0;
    BodyCreationSettings body(shape, position, orientation, moves ? EMotionType::Dynamic : EMotionType::Static, moves ? MOVING : STILL);
    body.mFriction = words.number();
    body.mRestitution = words.number();
    body.mLinearVelocity = velocity;
    body.mLinearDamping = body.mAngularDamping = 0;
    body.mAllowSleeping = false;
    body.mOverrideMassProperties = EOverrideMassProperties::CalculateInertia;
    body.mMassPropertiesOverride.mMass = mass;
    return body;
}

// A square grid, with threads that do not stretch and soft diagonals.
static SoftBodyCreationSettings read_cloth(Words &words) {
    uint side = uint(words.number()), iterations = uint(words.number());
    float mass = words.number(), diagonal_compliance = words.number(), radius = words.number();
    Ref<SoftBodySharedSettings> sheet = new SoftBodySharedSettings;
    sheet->mVertices.resize(side * side);
    for (auto &vertex : sheet->mVertices) {
        words.vector().StoreFloat3(&vertex.mPosition);
        vertex.mInvMass = float(side * side) / mass;
    }
    for (uint point = 0; point < side * side; ++point) {
        bool across = point % side + 1 < side, down = point / side + 1 < side;
        if (across) sheet->mEdgeConstraints.emplace_back(point, point + 1, 0.0f);
        if (down) sheet->mEdgeConstraints.emplace_back(point, point + side, 0.0f);
        if (across && down) {
            sheet->mEdgeConstraints.emplace_back(point, point + side + 1, diagonal_compliance);
            sheet->mEdgeConstraints.emplace_back(point + 1, point + side, diagonal_compliance);
            sheet->AddFace({point, point + side, point + side + 1});
            sheet->AddFace({point, point + side + 1, point + 1});
        }
    }
    sheet->CalculateEdgeLengths();
    sheet->Optimize();
    SoftBodyCreationSettings cloth(sheet, RVec3::sZero(), Quat::sIdentity(), MOVING);
    cloth.mNumIterations = iterations;
    cloth.mVertexRadius = radius;
    cloth.mFriction = words.number();
    cloth.mAllowSleeping = false;
    return cloth;
}

static void print(const Body &body) {
    auto cells = [](Vec3 vector) { std::printf(",%.9g,%.9g,%.9g", vector.GetX(), vector.GetY(), vector.GetZ()); };
    if (body.IsSoftBody()) {
        for (const auto &vertex : static_cast<const SoftBodyMotionProperties *>(body.GetMotionProperties())->GetVertices()) {
            Vec3 point = body.GetCenterOfMassTransform() * vertex.mPosition;
            std::printf("%.9g,%.9g,%.9g\n", point.GetX(), point.GetY(), point.GetZ());
        }
        return;
    }
    std::printf("%llu,", static_cast<unsigned long long>(body.GetUserData()));
    for (Vec3 vector : {body.GetPosition(), body.GetLinearVelocity(), body.GetAngularVelocity(), body.GetRotation().GetXYZ()}) cells(vector);
    std::printf(",%.9g\n", body.GetRotation().GetW());
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    Words words{std::ifstream(arguments[1])};
    int threads = int(words.number()), steps = int(words.number());
    uint bodies = uint(words.number()) + 64;
    float dt = words.number();

    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
    Layers layers;
    PhysicsSystem system;
    system.Init(bodies, 0, 16 * bodies, 8 * bodies, layers, layers, layers);
    system.SetGravity(words.vector());
    PhysicsSettings settings = system.GetPhysicsSettings();
    settings.mMinVelocityForRestitution = 0;
    system.SetPhysicsSettings(settings);

    BodyInterface &world = system.GetBodyInterface();
    std::vector<const Body *> moving;
    for (std::string kind; words.file >> kind;) {
        Body *body = kind == "cloth" ? world.CreateSoftBody(read_cloth(words)) : world.CreateBody(read_body(kind, words));
        body->SetUserData(uint64(words.number()));
        world.AddBody(body->GetID(), EActivation::Activate);
        if (!body->IsStatic()) moving.push_back(body);
    }
    system.OptimizeBroadPhase();

    TempAllocatorImplWithMallocFallback memory(1u << 30);
    JobSystemThreadPool pool(cMaxPhysicsJobs, cMaxPhysicsBarriers, threads - 1);
    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; ++step)
        if (system.Update(dt, 1, &memory, &pool) != EPhysicsUpdateError::None) return 1;
    std::printf("%g\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / steps);
    for (const Body *body : moving) print(*body);
}
