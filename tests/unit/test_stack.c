/* From a typed spec to the catalog's verdict. */
#include "check.h"

#include "builder/input/common/spec.h"
#include "builder/verdict/verdict.h"

static const char *or_dash(const char *text) { return text ? text : "-"; }

static const char *describe(Arena *arena, const Request *request) {
    static const char *const frameworks[] = {"-", "tf", "gpu", "cpu"};
    const StackSpec *stack = &request->stack;
    const char *text = str_format(arena, "%s %s %s %s %s", frameworks[stack->framework],
                                  or_dash(stack->framework_version), or_dash(stack->cuda),
                                  or_dash(stack->cudnn), or_dash(stack->python));
    for (size_t i = 0; i < request->pip.len; i++)
        text = str_format(arena, "%s %s", text, request->pip.items[i].text);
    for (size_t i = 0; i < request->conda.len; i++)
        text = str_format(arena, "%s conda:%s", text, request->conda.items[i].text);
    return text;
}

TEST(specs_are_read_as_people_type_them) {
    static const char *const example = "gpu 2.0 10.1 7.6 -";
    const char *const cases[][2] = {
        {"tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6", example},
        {"tf-gpu2.0+cuda10.1+cudnn7.6", example},
        {"  TensorFlow-GPU 2.0, Cuda 10.1, CUDNN v7.6.", example},
        {"tensorflow_gpu-2.0 cuda-10.1 cudnn_7.6", example},
        {"cudnn=7.6; cudatoolkit==10.1; tensorflow gpu 2.0", example},
        {"Tensorflow2.0-GPU with CUDA Toolkit 10.1 and cuDNN: 7.6", example},
        {"tensorflow 2.0 gpu & cuda (10.1) & cudnn 7.6.x", example},
        {"ｔｆ－ｇｐｕ　２．０＋ＣＵＤＡ　１０。１，cuDNN 7.6", example},
        {"“tf‑gpu 2.0、CUDA 10.1 和 cuDNN 7.6”；", example},
        {"tf-gpu 2.0, cuDNN v7.6 for CUDA 10.1", example},
        {"keras2.3.1 h5py-2.10 jinja2 pip:a1.0",
         "- - - - - keras==2.3.1.* h5py==2.10.* jinja2 a1.0"},
        {"TensorFlow", "tf - - - -"},
        {"tf-cpu 2.6.0 py39", "cpu 2.6.0 - - 3.9"},
        {"tf 2.10 + Python 3.10 + cuda", "tf 2.10  - 3.10"},
        {"tensorflow-gpu==2.0", "gpu - - - - tensorflow-gpu==2.0"},
        {"tf >=2.4, <2.6, pandas", "tf - - - - tensorflow>=2.4,<2.6 pandas"},
        {"python3.7 pandas 1.1 h5py<3 scikit-learn=0.24 Pillow",
         "- - - - 3.7 pandas==1.1.* h5py<3 scikit-learn==0.24.* pillow"},
        {"requests[socks,security] >= 2 + conda:ffmpeg 4.4",
         "- - - - - requests[socks,security]>=2 conda:ffmpeg=4.4"},
        {"pytorch==2.0.1+cu118+cuda 11.8", "- - 11.8 - - torch==2.0.1+cu118"},
        {"PyTorch2.3 cu118 torchvision jax[cuda12] 0.6",
         "- - 11.8 - - torch==2.3.* torchvision jax[cuda12]==0.6.*"},
        {"torch gpu 2.3, gpytorch torch-geometric jaxlib",
         "- - - - - torch==2.3.* gpytorch torch-geometric jaxlib"},
        {"cython ipython py4j tf2onnx tf-keras cuda-python cupy tensorflow-hub pip:cudn",
         "- - - - - cython ipython py4j tf2onnx tf-keras cuda-python cupy tensorflow-hub cudn"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Request request = {0};
        CHECK(spec_parse(arena, str_from(cases[i][0]), "the spec", &request, err), "%s: %s",
              cases[i][0], err->text);
        CHECK_TEXT(describe(arena, &request), cases[i][1], cases[i][0]);
    }
}

TEST(slips_are_named) {
    static const char *const cases[][2] = {
        {"tensorflw 2.0", "did you mean 'tensorflow'"},
        {"tensoflow-gpu2.0", "did you mean 'tensorflow-gpu'"},
        {"tf-gup 2.0", "did you mean 'tf-gpu'"},
        {"tf 2.0 + cdua 10.1", "did you mean 'cuda'"},
        {"tf 2.0 + cudann7.6", "did you mean 'cudnn'"},
        {"pytroch 2.3", "did you mean 'pytorch'"},
        {"pyhton 3.7", "did you mean 'python'"},
        {"cuda 10.0 + cuda 10.1", "CUDA is named twice"},
        {"tf 2.0 + tf-gpu 2.0", "TensorFlow is named twice"},
        {"tf 2.0 + 10.1", "'10.1' has no name"},
        {"cuda>=10", "does not give one version"},
        {"python 3.x7", "does not give one version"},
        {"tf 2.0 + 显卡", "'显卡' is not a package name"},
        {"numpy[", "not a package name"},
        {" + , ", "names nothing"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(!spec_parse(arena, str_from(cases[i][0]), "the spec", &(Request){0}, err) &&
                  err->kind == ERR_INPUT && str_has(str_from(err->text), cases[i][1]),
              "%s: %s", cases[i][0], err->text);
}

static const char *judge(Arena *arena, const char *platform, const char *spec, bool strict) {
    Catalog catalog;
    Request request = {0};
    Verdict verdict;
    Err err = {0};
    if (!catalog_load(arena, NULL, platform, &catalog, &err) ||
        !spec_parse(arena, str_from(spec), "the spec", &request, &err) ||
        !verdict_for(arena, &catalog, &request.stack, &(Machine){0}, strict, &verdict, &err))
        return str_format(arena, "exit %d: %s; %s", err.kind, err.text, err.hint);
    return str_format(arena, "%s | %s | extra %s", list_join(arena, &verdict.pip, ", "),
                      list_join(arena, &verdict.conda, ", "),
                      verdict.extra_cuda ? verdict.extra_cuda->series : "-");
}

TEST(the_catalog_completes_and_repairs) {
    static const char *const cases[][2] = {
        {"tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6",
         "tensorflow-gpu==2.0.* | cudatoolkit=10.0, cudnn=7.6, python 3.6.*|3.7.* | extra 10.1"},
        {"tensorflow 2.0.1 py3.7",
         "tensorflow-gpu==2.0.1.* | python=3.7, cudatoolkit=10.0, cudnn >=7.6,<8 | extra -"},
        {"tf-gpu 2.0 py3.7 cuda 10 cudnn 7.4",
         "tensorflow-gpu==2.0.* | python=3.7, cudatoolkit=10.0, cudnn >=7.6,<8 | extra -"},
        {"tf py3.7 + cuda 10.1.243",
         "tensorflow==2.3.* | python=3.7, cudatoolkit=10.1, cudnn >=7.6,<8 | extra -"},
        {"tf 2.4 py3.8 + cuda 11.1",
         "tensorflow==2.4.* | python=3.8, cudatoolkit=11.0, cudnn >=8.0,<9 | extra 11.1"},
        {"tf 2.10 py3.9 cuda 11.8 cudnn 8.9",
         "tensorflow==2.10.* | python=3.9, cudatoolkit=11.8, cudnn=8.9 | extra -"},
        {"tf 1 py3.6",
         "tensorflow-gpu==1.15.* | python=3.6, cudatoolkit=10.0, cudnn >=7.6,<8 | extra -"},
        {"tf-gpu 2.16 py3.11", "tensorflow[and-cuda]==2.16.* | python=3.11 | extra -"},
        {"tf 2.16 py3.11 cuda 11.8", "tensorflow[and-cuda]==2.16.* | python=3.11 | extra 11.8"},
        {"tf 2.99", "tensorflow[and-cuda]==2.99.* |  | extra -"},
        {"tf 1.4", "tensorflow-gpu==1.4.* |  | extra -"},
        {"tf 1.12 cuda 9.0 cudnn 7", "tensorflow-gpu==1.12.* | cudatoolkit=9.0, cudnn=7 | extra -"},
        {"tf-cpu 2.0 py3.7", "tensorflow==2.0.* | python=3.7 | extra -"},
        {"tf-cpu 2.6 py3.7", "tensorflow-cpu==2.6.* | python=3.7 | extra -"},
        {"cuda 11.2 cudnn 8.1", " | cudatoolkit=11.2, cudnn=8.1 | extra -"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(judge(arena, PLATFORM_LINUX, cases[i][0], false), cases[i][1], cases[i][0]);
}

TEST(the_catalog_refuses_with_a_way_out) {
    static const char *const cases[][4] = {
        {PLATFORM_LINUX, "tf-gpu 2.0 + CUDA 10.1", "exit 3",
         "\"tf-gpu 2.1 + CUDA 10.1 + cuDNN 7.6\""},
        {PLATFORM_LINUX, "tf 2.4 + CUDA 11.2", "opens libcusolver.so.10, which 11.2 lacks",
         "\"tf-gpu 2.5 + CUDA 11.2"},
        {PLATFORM_LINUX, "tf 2.0 + cuDNN 8", "exit 3", "7.6 or a later 7.x"},
        {PLATFORM_LINUX, "tf 2.0 + python 3.9", "exit 3", "Python 3.6 or 3.7"},
        {PLATFORM_LINUX, "tf 2.0 + cuda 10.5", "no CUDA 10.5", "10.1, 10.2"},
        {PLATFORM_LINUX, "tf-cpu 2.6 + cuda 11.2", "exit 3", "tf-gpu"},

        {PLATFORM_LINUX, "cudnn 8", "exit 2", "which CUDA"},
        {PLATFORM_WINDOWS, "tf 2.16", "no GPU support on Windows", "WSL2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Str outcome = str_from(judge(arena, cases[i][0], cases[i][1], true));
        CHECK(str_has(outcome, cases[i][2]) && str_has(outcome, cases[i][3]), "%s: %s", cases[i][1],
              outcome.ptr);
    }
}

TEST(loadable_toolkits_have_the_names_that_a_release_opens) {
    Catalog catalog;
    assert_true(catalog_load(arena, NULL, PLATFORM_LINUX, &catalog, err));
    const Family *family = &catalog.families[FAMILY_TENSORFLOW];
    for (size_t i = 0; i < family->releases.len; i++) {
        const Build *build = family->releases.items[i].builds.items;
        const char *needed = list_join(arena, &catalog_cuda(&catalog, build->cuda)->libraries, " ");

        for (size_t k = 0; k < build->cuda_loadable.len; k++)
            CHECK_TEXT(list_join(arena,
                                 &catalog_cuda(&catalog, build->cuda_loadable.items[k])->libraries,
                                 " "),
                       needed, family->releases.items[i].series);
    }
    assert_string_equal(catalog_cuda_of_driver(&catalog, "418.87"), "10.1");
    assert_string_equal(catalog_cuda_of_driver(&catalog, "470"), "11.4");
}

RUN_TESTS(USE(specs_are_read_as_people_type_them), USE(slips_are_named),
          USE(the_catalog_completes_and_repairs), USE(the_catalog_refuses_with_a_way_out),
          USE(loadable_toolkits_have_the_names_that_a_release_opens))
