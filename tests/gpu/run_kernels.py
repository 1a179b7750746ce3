"""Launches SPIR-V kernels on a CPU driver, for the end-to-end tests.

usage: run_kernels.py vulkan|opencl < launches.json

The input is a list of launches (see `Launch`). For each, one line of JSON goes to stdout: the contents of all its
arguments after the run, as strings. Comparing them is up to the caller.
"""

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray


class Argument(TypedDict):
    # How OpenCL passes it. On Vulkan each is a storage buffer.
    kind: Literal["buffer", "value", "local"]
    dtype: str
    values: list[str]
    # Vulkan's binding, in set 0.
    binding: int


class Launch(TypedDict):
    module: str
    kernel: str
    grid: list[int]
    block: list[int]
    arguments: list[Argument]


Arrays = list[NDArray[Any]]
Driver = Callable[[Launch, Arrays], None]


def opencl() -> Driver:
    import pyopencl as cl

    warnings.filterwarnings("ignore", category=cl.CompilerWarning)
    found = [d for p in cl.get_platforms() for d in p.get_devices() if "cl_khr_il_program" in d.extensions]
    if not found:
        sys.exit("no OpenCL driver takes SPIR-V; set OCL_ICD_VENDORS as scripts/tools.sh does")
    context = cl.Context(found[:1])
    queue = cl.CommandQueue(context)

    def parameter(argument: Argument, array: NDArray[Any]) -> Any:
        if argument["kind"] == "buffer":
            return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
        return cl.LocalMemory(array.nbytes) if argument["kind"] == "local" else array

    def run(launch: Launch, arrays: Arrays) -> None:
        program = cl.Program(context, Path(launch["module"]).read_bytes()).build()
        parameters = list(map(parameter, launch["arguments"], arrays))
        kernel = cl.Kernel(program, launch["kernel"])
        kernel(queue, tuple(launch["grid"]), tuple(launch["block"]), *parameters, g_times_l=True)
        for array, given in zip(arrays, parameters, strict=True):
            if isinstance(given, cl.Buffer):
                cl.enqueue_copy(queue, array, given)
        queue.finish()

    return run


def vulkan() -> Driver:
    import vulkan as vk

    version = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 2, 0))
    gpus = vk.vkEnumeratePhysicalDevices(vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=version), None))
    cpus = [g for g in gpus if vk.vkGetPhysicalDeviceProperties(g).deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU]
    if not cpus:
        sys.exit("no Vulkan driver for the CPU; install mesa-vulkan-drivers")
    # lavapipe has one queue family, and one memory type, which the host can map.
    wide = vk.VkPhysicalDeviceFeatures(shaderFloat64=True, shaderInt64=True, shaderInt16=True)
    narrow = vk.VkPhysicalDeviceVulkan12Features(
        pNext=vk.VkPhysicalDeviceVulkan11Features(storageBuffer16BitAccess=True),
        storageBuffer8BitAccess=True,
        shaderInt8=True,
        shaderFloat16=True,
        shaderSubgroupExtendedTypes=True,
    )
    queues = [vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])]
    request = vk.VkDeviceCreateInfo(pNext=narrow, pQueueCreateInfos=queues, pEnabledFeatures=wide)
    device = vk.vkCreateDevice(cpus[0], request, None)
    storage, compute = vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, vk.VK_SHADER_STAGE_COMPUTE_BIT

    def create(kind: str, **fields: Any) -> Any:
        return getattr(vk, f"vkCreate{kind}")(device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)

    def bind(array: NDArray[Any], descriptors: Any, binding: int) -> Any:
        size = array.nbytes + 3 & ~3
        buffer = create("Buffer", size=size, usage=vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
        needed = vk.vkGetBufferMemoryRequirements(device, buffer).size
        memory = vk.vkAllocateMemory(device, vk.VkMemoryAllocateInfo(allocationSize=needed, memoryTypeIndex=0), None)
        vk.vkBindBufferMemory(device, buffer, memory, 0)
        extent = [vk.VkDescriptorBufferInfo(buffer=buffer, offset=0, range=size)]
        update = vk.VkWriteDescriptorSet(
            dstSet=descriptors, dstBinding=binding, descriptorType=storage, pBufferInfo=extent
        )
        vk.vkUpdateDescriptorSets(device, 1, [update], 0, None)
        mapped = vk.vkMapMemory(device, memory, 0, size, 0)
        mapped[: array.nbytes] = array.tobytes()
        return mapped

    def run(launch: Launch, arrays: Arrays) -> None:
        bindings = [argument["binding"] for argument in launch["arguments"]]
        slots = [vk.VkDescriptorSetLayoutBinding(binding, storage, 1, compute) for binding in bindings]
        set_layouts = [create("DescriptorSetLayout", pBindings=slots)]
        pool = create("DescriptorPool", maxSets=1, pPoolSizes=[vk.VkDescriptorPoolSize(storage, len(slots))])
        sets = vk.vkAllocateDescriptorSets(
            device, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=set_layouts)
        )
        memories = [bind(array, sets[0], binding) for array, binding in zip(arrays, bindings, strict=True)]

        code = Path(launch["module"]).read_bytes()
        shader = create("ShaderModule", codeSize=len(code), pCode=code)
        stage = vk.VkPipelineShaderStageCreateInfo(stage=compute, module=shader, pName=launch["kernel"])
        layout = create("PipelineLayout", pSetLayouts=set_layouts)
        recipe = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        (pipeline,) = vk.vkCreateComputePipelines(device, vk.VK_NULL_HANDLE, 1, [recipe], None)

        one = vk.VkCommandBufferAllocateInfo(commandPool=create("CommandPool"), commandBufferCount=1)
        (recording,) = vk.vkAllocateCommandBuffers(device, one)
        vk.vkBeginCommandBuffer(recording, vk.VkCommandBufferBeginInfo())
        vk.vkCmdBindDescriptorSets(recording, vk.VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, sets, 0, None)
        vk.vkCmdBindPipeline(recording, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline)
        vk.vkCmdDispatch(recording, *launch["grid"])
        vk.vkEndCommandBuffer(recording)
        submission = vk.VkSubmitInfo(pCommandBuffers=[recording])
        vk.vkQueueSubmit(vk.vkGetDeviceQueue(device, 0, 0), 1, [submission], None)
        vk.vkDeviceWaitIdle(device)
        for array, memory in zip(arrays, memories, strict=True):
            array[:] = np.frombuffer(memory, array.dtype, array.size)

    return run


def main() -> None:
    run = {"opencl": opencl, "vulkan": vulkan}[sys.argv[1]]()
    launches: list[Launch] = json.load(sys.stdin)
    for launch in launches:
        arrays = [np.array(argument["values"]).astype(argument["dtype"]) for argument in launch["arguments"]]
        run(launch, arrays)
        print(json.dumps([list(map(str, array.tolist())) for array in arrays]), flush=True)


if __name__ == "__main__":
    main()
