// Heat flow through a plate: the program behind solver-cpu.txt. Only the standard library is inlined, so
// that its own functions all show.
//
//   g++ -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -o solver solver.cpp
//   gprofng collect app -p lo -O solver.er ./solver
//   gprofng display text -calltree solver.er > solver-cpu.txt

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define STEP __attribute__((noipa))

namespace mesh {
struct Point { double x, y; };
struct Triangle { int corner[3]; };
struct Mesh { std::vector<Point> points; std::vector<Triangle> triangles; };

STEP double jitter(int seed) { return 0.2 * std::sin(seed * 12.9898); }

STEP void place_points(Mesh& mesh, int side) {
    for (int i = 0; i < side * side; i++)
        mesh.points.push_back({i % side + jitter(i), i / side + jitter(7 * i)});
}

STEP void triangulate(Mesh& mesh, int side) {
    for (int i = 0; i < side * (side - 1); i++) {
        if (i % side == side - 1) continue;
        mesh.triangles.push_back({{i, i + 1, i + side}});
        mesh.triangles.push_back({{i + 1, i + side + 1, i + side}});
    }
}

STEP double edge_length(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); }

STEP double aspect_ratio(const Mesh& mesh, Triangle t) {
    double shortest = 1e9, longest = 0;
    for (int k = 0; k < 3; k++) {
        double length = edge_length(mesh.points[t.corner[k]], mesh.points[t.corner[(k + 1) % 3]]);
        shortest = std::min(shortest, length), longest = std::max(longest, length);
    }
    return longest / shortest;
}

STEP void check_quality(const Mesh& mesh) {
    for (Triangle t : mesh.triangles)
        if (aspect_ratio(mesh, t) > 20) std::abort();
}

STEP Mesh generate(int side) {
    Mesh mesh;
    place_points(mesh, side);
    triangulate(mesh, side);
    check_quality(mesh);
    return mesh;
}
}  // namespace mesh

namespace linalg {
struct Vector : std::vector<double> { using vector::vector; };

STEP double dot(const Vector& a, const Vector& b) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); i++) sum += a[i] * b[i];
    return sum;
}

STEP double norm(const Vector& a) { return std::sqrt(dot(a, a)); }

STEP void axpy(double a, const Vector& x, Vector& y) {
    for (size_t i = 0; i < x.size(); i++) y[i] += a * x[i];
}

STEP void scale(double a, Vector& x) { for (double& value : x) value *= a; }

template <class Real> struct SparseMatrix {
    static constexpr int WIDTH = 7;
    std::vector<int> columns;
    std::vector<Real> values;

    STEP explicit SparseMatrix(int rows) : columns(rows * WIDTH), values(rows * WIDTH) {
        for (int k = 0; k < rows * WIDTH; k++) columns[k] = k / WIDTH;
    }
    STEP int find_slot(int row, int column) const {
        int k = row * WIDTH;
        while (columns[k] != column && (k == row * WIDTH || columns[k] != row)) k++;
        return k;
    }
    STEP void add(int row, int column, Real value) {
        int k = find_slot(row, column);
        columns[k] = column, values[k] += value;
    }
    STEP void multiply(const Vector& x, Vector& y) const {
        for (size_t row = 0; row < y.size(); row++) {
            Real sum = 0;
            for (size_t k = row * WIDTH; k < (row + 1) * WIDTH; k++) sum += values[k] * x[columns[k]];
            y[row] = sum;
        }
    }
};
using Matrix = SparseMatrix<double>;

struct GaussSeidel {
    const Matrix& a;

    STEP void relax_row(int row, const Vector& b, Vector& x) const {
        double sum = b[row];
        for (int k = 1; k < Matrix::WIDTH; k++)
            sum -= a.values[row * Matrix::WIDTH + k] * x[a.columns[row * Matrix::WIDTH + k]];
        x[row] = sum / a.values[row * Matrix::WIDTH];
    }
    STEP void sweep(int from, int to, int by, const Vector& b, Vector& x) const {
        for (int row = from; row != to; row += by) relax_row(row, b, x);
    }
    STEP void apply(const Vector& b, Vector& x) const {
        std::fill(x.begin(), x.end(), 0.0);
        sweep(0, b.size(), 1, b, x);
        sweep(b.size() - 1, -1, -1, b, x);
    }
};

struct ConjugateGradient {
    const Matrix& a;
    Vector r, z, p, q;
    double rho = 0;

    STEP void update_direction() {
        GaussSeidel{a}.apply(r, z);
        double before = rho;
        rho = dot(r, z);
        scale(before ? rho / before : 0, p);
        axpy(1, z, p);
    }
    STEP void line_search(Vector& x) {
        a.multiply(p, q);
        double alpha = rho / dot(p, q);
        axpy(alpha, p, x);
        axpy(-alpha, q, r);
    }
    STEP void residual(const Vector& b, const Vector& x) {
        r = z = p = q = b;
        a.multiply(x, q);
        axpy(-1, q, r);
    }
    STEP bool converged() const { return norm(r) < 1e-6; }
    STEP void solve(const Vector& b, Vector& x) {
        for (residual(b, x); !converged(); line_search(x)) update_direction();
    }
};
}  // namespace linalg

namespace fem {
using linalg::Matrix;
using linalg::Vector;
struct Element { double k[3][3]; };

STEP double conductivity(double temperature) { return 2 + std::pow(1 + std::abs(temperature), 0.3); }

STEP double shape_gradients(const mesh::Mesh& mesh, mesh::Triangle t, mesh::Point* gradient) {
    for (int i = 0; i < 3; i++) {
        mesh::Point a = mesh.points[t.corner[(i + 1) % 3]], b = mesh.points[t.corner[(i + 2) % 3]];
        gradient[i] = {a.y - b.y, b.x - a.x};
    }
    return std::abs(gradient[0].x * gradient[1].y - gradient[1].x * gradient[0].y) / 2;
}

STEP Element stiffness(const mesh::Mesh& mesh, mesh::Triangle t, double temperature) {
    mesh::Point g[3];
    double factor = conductivity(temperature) / (4 * shape_gradients(mesh, t, g));
    Element element;
    for (int i = 0; i < 9; i++)
        element.k[i / 3][i % 3] = factor * (g[i / 3].x * g[i % 3].x + g[i / 3].y * g[i % 3].y);
    return element;
}

STEP void scatter(const Element& element, mesh::Triangle t, Matrix& a) {
    for (int i = 0; i < 9; i++) a.add(t.corner[i / 3], t.corner[i % 3], element.k[i / 3][i % 3]);
}

STEP Matrix assemble(const mesh::Mesh& mesh, const Vector& u) {
    Matrix a(u.size());
    for (size_t i = 0; i < u.size(); i++) a.add(i, i, 1);
    for (mesh::Triangle t : mesh.triangles) scatter(stiffness(mesh, t, u[t.corner[0]]), t, a);
    return a;
}

STEP double heat_source(mesh::Point p) { return std::exp(-std::abs(p.x - p.y) / 40); }

STEP Vector load_vector(const mesh::Mesh& mesh, Vector b) {
    for (size_t i = 0; i < b.size(); i++) b[i] += heat_source(mesh.points[i]);
    return b;
}
}  // namespace fem

namespace io {
STEP uint32_t crc32(const std::string& text) {
    uint32_t crc = ~0u;
    for (unsigned char byte : text) {
        crc ^= byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    }
    return ~crc;
}

struct VtkWriter {
    std::string text;

    STEP void put_digits(long number) {
        if (number >= 1000) put_digits(number / 1000);
        for (long unit = 100; unit; unit /= 10) text += char('0' + number / unit % 10);
    }
    STEP void put_number(double value) { put_digits(std::lround(std::abs(value) * 1e6)), text += "e-6 "; }
    STEP void write_points(const mesh::Mesh& mesh) {
        for (mesh::Point p : mesh.points) put_number(p.x), put_number(p.y);
    }
    STEP void write_field(const linalg::Vector& u) { for (double value : u) put_number(value); }
};

STEP void save_checkpoint(const mesh::Mesh& mesh, const linalg::Vector& u) {
    VtkWriter writer;
    writer.write_points(mesh);
    writer.write_field(u);
    std::printf("checkpoint %08x\n", crc32(writer.text));
}
}  // namespace io

namespace heat {
struct Simulation {
    mesh::Mesh plate;
    linalg::Vector u;

    STEP explicit Simulation(int side) : plate(mesh::generate(side)), u(plate.points.size()) {}
    STEP void advance() {
        linalg::Matrix a = fem::assemble(plate, u);
        linalg::ConjugateGradient{a}.solve(fem::load_vector(plate, u), u);
    }
    STEP void run(int steps) {
        for (int step = 1; step <= steps; step++) {
            advance();
            if (step % 3 == 0) io::save_checkpoint(plate, u);
        }
    }
};
}  // namespace heat

int main() { for (int side : {400, 500, 600, 700, 800}) heat::Simulation(side).run(15); }
