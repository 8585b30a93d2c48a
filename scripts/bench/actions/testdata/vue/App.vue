<script setup>
import { ElMessageBox } from "element-plus";
import { computed, ref } from "vue";

const tasks = ref(Array.from({ length: 20 }, (_, index) => ({ title: `Task ${index + 1}`, isDone: index % 4 === 0 })));
const newTitle = ref("");
const openCount = computed(() => tasks.value.filter((task) => !task.isDone).length);

function addTask() {
  tasks.value.unshift({ title: newTitle.value, isDone: false });
  newTitle.value = "";
}

async function clearDone() {
  await ElMessageBox.confirm("Remove the finished tasks?", "Clear");
  tasks.value = tasks.value.filter((task) => !task.isDone);
}
</script>

<template>
  <h1>Tasks</h1>
  <el-form inline @submit.prevent="addTask">
    <el-form-item label="Title"><el-input v-model="newTitle" /></el-form-item>
    <el-form-item><el-button native-type="submit">Add</el-button></el-form-item>
    <el-form-item><el-button @click="clearDone">Clear done</el-button></el-form-item>
  </el-form>
  <p>{{ `${openCount} of ${tasks.length} open` }}</p>
  <el-table :data="tasks">
    <el-table-column prop="title" label="Task" />
    <el-table-column label="Done">
      <template #default="{ row }"><el-checkbox v-model="row.isDone" :label="`Finish ${row.title}`" /></template>
    </el-table-column>
  </el-table>
</template>
